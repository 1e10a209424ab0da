import * as pulumi from "@pulumi/pulumi";
import pLimit from "p-limit";
import { offlineTalosctl } from "../../src/clients/talosctl.ts";
import type { NodeSpec } from "../../src/model/machine.ts";
import { isNewerThanProvider } from "../../src/model/versions.ts";
import { isMocked } from "../../src/pulumi/engine.ts";
import type { TalosSettings } from "../../src/settings/talos-settings.ts";
import { userPatches } from "../../src/talos/patches/assemble.ts";
import { PrivateFolder } from "../../src/util/private-folder.ts";

const limit = pLimit(4);

/** Whether the node may have a patch that only the user's talosctl can read. */
export const needsTalosctl = (settings: TalosSettings, node: NodeSpec): boolean =>
  isNewerThanProvider(settings.talosVersion) && userPatches(settings, node).length > 0 && !isMocked();

export const renderWithTalosctl = (
  base: pulumi.Output<string>,
  patches: pulumi.Output<string[]>,
): pulumi.Output<string> =>
  pulumi.all([base, patches]).apply(async ([base, patches]) => {
    const config = await limit(() =>
      PrivateFolder.during((folder) => offlineTalosctl(folder).patchConfig(base, patches)),
    );
    return config.text;
  });
