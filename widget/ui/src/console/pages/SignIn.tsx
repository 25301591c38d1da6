import { useAttempt } from "../../conversation/actions";
import { Problem } from "../../conversation/parts";
import { post, type Session } from "../api";
import { Input } from "../parts";

export function SignIn({ onSignedIn }: { onSignedIn: (session: Session) => void }) {
  const { busy, failure, run } = useAttempt();
  const send = (event: SubmitEvent) => {
    event.preventDefault();
    const entered = Object.fromEntries(new FormData(event.currentTarget as HTMLFormElement));
    void run(async () => onSignedIn(await post("session", entered)));
  };
  return (
    <main class="sign-in">
      <form method="post" onSubmit={send}>
        <h1 class="wordmark">
          <img src="/console/icon.svg" alt="" /> Threadcrew console
        </h1>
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
        <button type="submit" class="button primary" disabled={busy}>
          Sign in
        </button>
      </form>
    </main>
  );
}
