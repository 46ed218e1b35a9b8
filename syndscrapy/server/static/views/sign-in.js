// Asking for the server's token.

import { session } from "../lib/api.js";
import { hint, make } from "../lib/dom.js";

export default function signIn(proceed) {
  const token = make("input", { type: "password", autocomplete: "current-password", required: true, autofocus: true });
  const refusal = make("p", { className: "error", role: "alert" }, session.token && "The server does not accept that token.");
  session.token = "";
  token.oninput = () => refusal.replaceChildren();
  const onsubmit = (event) => {
    event.preventDefault();
    session.token = token.value.trim();
    proceed();
  };
  const element = make(
    "form",
    { className: "card narrow stack", onsubmit },
    make("h1", {}, "Sign in"),
    make("label", {}, "API token", token),
    hint("The token that the server was started with, or that it printed. It is kept until you close this tab."),
    refusal,
    make("button", { className: "primary" }, "Sign in"),
  );
  return { title: "Sign in", element, isSignIn: true };
}
