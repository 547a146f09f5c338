// Posts without resetting the form, so that the file is still chosen after a dry run.
"use strict";

app.on("submit", "#import", async (form, event) => {
  event.preventDefault();
  if (form.ariaBusy) return;
  form.ariaBusy = "true";
  const fields = new FormData(form, event.submitter);
  // The time tells an older export from a newer one, and an upload does not carry it.
  fields.set("saved_at", fields.get("file").lastModified);
  await app.post(form.action, fields).finally(() => (form.ariaBusy = null));
});
