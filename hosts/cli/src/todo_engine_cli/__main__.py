from todo_engine_cli import main

raise SystemExit(main())
