/** The entry point: reads the script tag's attributes and mounts the widget in a shadow root. */
import { render } from "preact";
import { Chat, ChatContext } from "./conversation/chat";
import { address, script } from "./server/address";
import { Client } from "./server/client";
import { Memory } from "./server/memory";
import { Launcher } from "./shell/Launcher";
import { Panel } from "./shell/Panel";

/** The bundled styles, put here by the build. */
declare const STYLES: string;

function mount(): void {
  const { site, mode, theme } = script.dataset;
  if (!site) throw new Error('Threadcrew needs its site\'s name on the tag: data-site="NAME".');
  const memory = new Memory(`threadcrew:${address(site)}`);
  const chat = new Chat(new Client(site, memory), memory);

  const host = document.createElement("threadcrew-chat");
  const shadow = host.attachShadow({ mode: "open" });
  // A constructed sheet needs no `style-src` in the page's content security policy.
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(STYLES);
  shadow.adoptedStyleSheets = [sheet];
  // Outside a shadow root, typing does not look like typing, and would set off the page's shortcuts.
  for (const type of ["keydown", "keypress", "keyup"]) {
    shadow.addEventListener(type, (event) => event.stopPropagation());
  }

  const inline = mode === "inline";
  host.toggleAttribute("inline", inline);
  if (inline && document.body.contains(script)) script.after(host);
  else document.body.append(host);
  render(
    <ChatContext.Provider value={chat}>
      <div class="widget" lang="en" data-theme={theme}>
        {inline ? <Panel /> : <Launcher memory={memory} />}
      </div>
    </ChatContext.Provider>,
    shadow,
  );
}

if (document.readyState === "loading") document.addEventListener("DOMContentLoaded", mount);
else mount();
