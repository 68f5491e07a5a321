// Messages from the catalogue, and numbers and times in the reader's language and time zone.

const language = document.documentElement.lang;
const messages = JSON.parse(document.getElementById("messages").textContent);
const relative = new Intl.RelativeTimeFormat(language, { numeric: "auto" });
const day = new Intl.DateTimeFormat(language, { dateStyle: "medium" });
const moment = new Intl.DateTimeFormat(language, { dateStyle: "long", timeStyle: "medium" });

export const number = (value) => value.toLocaleString(language);

export function say(name, values = {}) {
  const message = messages.say[name];
  const form = Array.isArray(message) ? message[values.count === 1 ? 0 : 1] : message;
  return form.replace(/\{(\w+)\}/g, (_, key) => (typeof values[key] === "number" ? number(values[key]) : values[key]));
}

// The server's own words are English. Those of a refusal that a script made are already the reader's.
export const explain = ({ code, message, isWorded }) =>
  isWorded ? message : (messages.error[code] ?? (language === "en" && code ? message : messages.error.other));

export function localiseTimes(root) {
  for (const time of root.querySelectorAll("time")) {
    const date = new Date(time.dateTime);
    time.title = moment.format(date);
    time.textContent = "exact" in time.dataset ? time.title : fromNow(date);
  }
}

function fromNow(date) {
  const minutes = Math.trunc((date - Date.now()) / 60_000);
  if (minutes === 0) return say("just_now");
  if (Math.abs(minutes) < 60) return relative.format(minutes, "minute");
  if (Math.abs(minutes) < 48 * 60) return relative.format(Math.trunc(minutes / 60), "hour");
  return day.format(date);
}
