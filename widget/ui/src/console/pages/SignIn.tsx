import { useEffect, useState } from "preact/hooks";
import { Button } from "../../cards/parts";
import { useAttempt } from "../../conversation/actions";
import { Problem } from "../../conversation/parts";
import { get, post, type Session, useResource, withQuery } from "../api";
import { Input } from "../parts";
import { link, useRoute } from "../route";

const REFUSALS = new Map([
  ["role", "Your account has no role here. Ask an admin, who will find this try under Audit."],
  ["stale", "That sign-in took too long, or was begun in another tab. Try again."],
  ["declined", "The sign-in was cancelled, or your company's provider refused it."],
  ["provider", "Signing in through your company's provider failed. The server's log says why."],
]);

type Props = {
  onSignedIn: (session: Session) => void;
  /** There is a page behind the form, perhaps with unsaved work, so the provider gets a new tab. */
  keepsPage: boolean;
};

export function SignIn({ onSignedIn, keepsPage }: Props) {
  const { busy, failure, run } = useAttempt();
  const ways = useResource<{ provider: boolean }>("ways-in");
  const { page, query } = useRoute();
  const [wantsToken, setWantsToken] = useState(false);
  const [refusal] = useState(takeRefusal);
  useEffect(() => {
    const look = () => get<Session>("session").then(onSignedIn, () => {});
    addEventListener("focus", look);
    return () => removeEventListener("focus", look);
  }, [onSignedIn]);
  const send = (event: SubmitEvent) => {
    event.preventDefault();
    const entered = Object.fromEntries(new FormData(event.currentTarget as HTMLFormElement));
    void run(async () => onSignedIn(await post("session", entered)));
  };
  if (!ways.data && !ways.failure) return null;
  const hasProvider = ways.data?.provider;
  return (
    <main class="sign-in">
      <form method="post" onSubmit={send}>
        <h1 class="wordmark">
          <img src="/console/icon.svg" alt="" /> Threadcrew console
        </h1>
        {keepsPage && <p>Your session has ended. Sign in again to go on where you were.</p>}
        {refusal && <Problem failure={{ message: refusal }} />}
        {hasProvider && (
          <a
            class="button primary"
            href={withQuery("/console/oidc/start", { to: link(page, query).slice(1) })}
            target={keepsPage ? "_blank" : undefined}
          >
            Sign in with your company account
          </a>
        )}
        {hasProvider && !wantsToken ? (
          <Button onClick={() => setWantsToken(true)}>Use the admin token</Button>
        ) : (
          <>
            <Input
              label="Your name"
              name="name"
              autocomplete="username"
              hint="Optional. It is shown beside your decisions."
            />
            <Input
              label="Admin token"
              name="token"
              type="password"
              autocomplete="current-password"
              required
              hint="THREADCREW_ADMIN_TOKEN, or the one shown at the first start."
            />
            <Problem failure={failure} />
            <button type="submit" class={hasProvider ? "button" : "button primary"} disabled={busy}>
              Sign in
            </button>
          </>
        )}
      </form>
    </main>
  );
}

/** It leaves the address, or a reload would show it again. */
function takeRefusal(): string | undefined {
  const refusal = REFUSALS.get(new URLSearchParams(location.search).get("refused") ?? "");
  history.replaceState(null, "", location.pathname + location.hash);
  return refusal;
}
