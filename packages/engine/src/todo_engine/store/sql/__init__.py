"""What the PostgreSQL and SQLite stores share: tables, queries and transactions."""
