import { render } from "preact";

import { followLinks } from "./address/links.ts";
import { startPulse } from "./server/pulse.ts";
import { takeTokenFromAddress } from "./server/token.ts";
import { Shell } from "./shell/Shell.tsx";

takeTokenFromAddress();
followLinks();
startPulse();
render(<Shell />, document.body);
