// Choosing what a chart shows loads it.
"use strict";

app.on("change", "form[data-picks]", (form) => form.requestSubmit());
