// Posts without resetting the form, so that the file is still chosen after a dry run.
"use strict";

app.on("submit", "#import", async (form, event) => {
  event.preventDefault();
  if (form.ariaBusy) return;
  form.ariaBusy = "true";
  await app.post(form.action, new FormData(form, event.submitter)).finally(() => (form.ariaBusy = null));
});
