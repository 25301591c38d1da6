import { Problem } from "../../conversation/parts";
import { useResource } from "../api";
import { Page, Pill } from "../parts";
import { link } from "../route";

export type TeamList = {
  teams: { name: string; description: string | null; members: string[]; origin: string }[];
  /** Saved teams that cannot be used as they are. */
  broken: string[];
  withdrawn: string[];
  problems: string[];
};

export function Teams() {
  const { data, failure } = useResource<TeamList>("teams");
  const tools = (
    <a class="button primary" href={link("team")}>
      New team
    </a>
  );
  return (
    <Page title="Teams" about="Open one to change it, try it or copy it." {...{ tools, failure }}>
      {data?.problems.map((message) => (
        <Problem key={message} failure={{ message }} />
      ))}
      <div class="tiles">
        {data?.broken.map((name) => (
          <a key={name} href={link("team", { name })}>
            <strong>{name}</strong>
            <Pill of="failed">Needs mending</Pill>
          </a>
        ))}
        {data?.teams.map(({ name, description, members, origin }) => (
          <a key={name} href={link("team", { name })}>
            <strong>{name}</strong>
            <Pill of={origin.startsWith("Version") ? "working" : "stopped"}>{origin}</Pill>
            <p>{description}</p>
            <small>{members.join(" · ")}</small>
          </a>
        ))}
        {data?.withdrawn.map((name) => (
          <a key={name} href={link("team", { name })}>
            <strong>{name}</strong>
            <Pill of="stopped">Withdrawn</Pill>
            <p>Nobody can use it. Open it to restore a version.</p>
          </a>
        ))}
      </div>
    </Page>
  );
}
