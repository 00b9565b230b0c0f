// Runs oidc-provider with one client, and a sign-in form that takes any account in accounts.json without a password.
import { generateKeyPairSync } from "node:crypto";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";

const [library, port, clientID, clientSecret, redirectURL] = process.argv.slice(2);
const { default: Provider } = await import(library);

const provider = new Provider(`http://127.0.0.1:${port}`, {
  clients: [{ client_id: clientID, client_secret: clientSecret, redirect_uris: [redirectURL] }],
  jwks: { keys: [generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey.export({ format: "jwk" })] },
  cookies: { keys: ["dummy-cookie-key"] },
  pkce: { required: () => true },
  claims: { email: ["email", "email_verified"], profile: ["name"], groups: ["groups"] },
  // Its own pages load a font from the internet.
  features: { devInteractions: { enabled: false } },
  renderError: (context, answer) => { context.body = answer; },
  findAccount: (_, id) => ({ accountId: id, claims: () => ({ sub: id, ...JSON.parse(readFileSync("accounts.json"))[id] }) }),
});

const form = `<!doctype html><title>Provider</title><link rel="icon" href="data:,"><main id="main"><form method="post">
  <input id="account" name="account"><button>Continue</button><button name="cancel" value="yes">Cancel</button></form></main>`;

async function interact(request, response) {
  const { params } = await provider.interactionDetails(request, response);
  if (request.method === "GET") return response.setHeader("Content-Type", "text/html").end(form);
  const posted = new URLSearchParams(await text(request));
  if (posted.has("cancel")) return provider.interactionFinished(request, response, { error: "access_denied" });
  const accountId = posted.get("account");
  const grant = new provider.Grant({ accountId, clientId: clientID });
  grant.addOIDCScope(params.scope);
  return provider.interactionFinished(request, response, { login: { accountId }, consent: { grantId: await grant.save() } });
}

const protocol = provider.callback();
createServer((request, response) => {
  if (request.url === "/favicon.ico") return response.writeHead(204).end();
  return (request.url.startsWith("/interaction/") ? interact : protocol)(request, response);
}).listen(Number(port), "127.0.0.1");
