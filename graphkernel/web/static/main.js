import { onKey } from "./commands.js";
import { byId } from "./dom.js";
import { followStretch, noteWhatIsSeen } from "./loop.js";
import { advancePlayer } from "./media/player.js";
import { drawScene } from "./media/scene.js";
import { recoverUnsaved } from "./outbox.js";
import { deliverExports } from "./panels/export.js";
import { drawHeader } from "./panels/header.js";
import { askWhatIsInDoubt } from "./panels/questions.js";
import { drawSidebar } from "./panels/sidebar.js";
import { drawTask } from "./panels/task.js";
import { drawTransport } from "./panels/transport.js";
import { changed, onChange } from "./store.js";
import { keepInSync, onNews, sync } from "./sync.js";
import { drawOverview } from "./timeline/overview.js";
import { listenToPointer } from "./timeline/pointer.js";
import { drawTimeline } from "./timeline/timeline.js";

history.replaceState(null, "", location.pathname); // The cookie now holds the token.

const panels = [drawHeader, drawSidebar, drawTask, drawTransport];
for (const draw of [advancePlayer, drawScene, drawTimeline, drawOverview, noteWhatIsSeen, ...panels])
  onChange(draw);
for (const listener of [followStretch, askWhatIsInDoubt, deliverExports]) onNews(listener);

addEventListener("keydown", onKey);
listenToPointer();
new ResizeObserver(changed).observe(byId("board"));
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", changed);

await sync();
recoverUnsaved();
keepInSync();
