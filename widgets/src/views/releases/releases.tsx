/** A mode of Diff: the run on show under each installed release of Enzyme. */

import { Document } from "../../explorer/document/document.tsx";
import { useAnswer } from "../../explorer/state/workspace.ts";
import type { View } from "../../explorer/view.ts";
import { Progress } from "../../ui/loading.tsx";
import { Against } from "../diff/against.tsx";

export const view: View = { title: "Releases", tab: { modeOf: "diff" }, Content };

function Content() {
  const releases = useAnswer(["releases"]);
  return (
    <>
      <div class="irl-banner">
        <Against />
      </div>
      <div class="irl-document" tabIndex={0}>
        <Progress of={releases} />
        {releases.value && (
          <>
            <p>
              <b>{releases.value.summary}</b>
            </p>
            <Document section={releases.value.rows} />
          </>
        )}
      </div>
    </>
  );
}
