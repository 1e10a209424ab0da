/** Prints the figures of docs/performance.md. */
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { PROJECT_ROOT } from "../sandbox/rehearsal.ts";
import { medianBy } from "es-toolkit/math";
import { Deployment, type Footprint, type Sample } from "./deployment.ts";
import { awsStack, burstStack, proxmoxStack, withSysctl } from "./stacks.ts";

const OURS = join(PROJECT_ROOT, "index.ts");
const BARE = join(import.meta.dirname, "bare.ts");

function median(samples: Sample[]): Sample {
  return samples.toSorted((a, b) => a.seconds - b.seconds)[Math.floor(samples.length / 2)] as Sample;
}

/** The programs run alternately, so that load on the machine affects them equally. */
function measure(stackFile: string, rounds: number, programs: string[]): Promise<Footprint & { previews: Sample[] }> {
  return Deployment.during(stackFile, async (deployment) => {
    const samples = programs.map((): Sample[] => []);
    for (let round = 0; round < rounds; round++)
      for (const [at, program] of programs.entries()) samples[at]?.push(await deployment.preview(program));
    return { ...(await deployment.footprint()), previews: samples.map(median) };
  });
}

async function againstBare(label: string, stackFile: string, rounds: number): Promise<void> {
  const [ours, bare] = (await measure(stackFile, rounds, [OURS, BARE])).previews as [Sample, Sample];
  const ratio = (ours.seconds / bare.seconds).toFixed(2);
  console.log(`Preview of ${label}: ${ours.seconds.toFixed(1)} s, bare ${bare.seconds.toFixed(1)} s, ${ratio} times`);
}

async function growth(): Promise<void> {
  const [small, large] = [await measure(proxmoxStack(50), 3, [OURS]), await measure(proxmoxStack(500), 1, [OURS])];
  const [quick, slow] = [...small.previews, ...large.previews] as [Sample, Sample];
  const perWorker = (key: keyof Footprint): string => ((large[key] - small[key]) / 450).toFixed(1);
  const ratio = (slow.seconds / quick.seconds).toFixed(1);
  console.log(
    `Preview of 50 and 500 nodes: ${quick.seconds.toFixed(1)} s, ${slow.seconds.toFixed(1)} s, ${ratio} times`,
  );
  console.log(`The program's peak memory at 500 nodes: ${slow.megabytes.toFixed(0)} MB`);
  console.log(`Per worker: ${perWorker("resources")} resources, ${perWorker("kilobytes")} KB of state`);
}

async function chains(): Promise<void> {
  const [few, many] = [await measure(awsStack(3), 0, []), await measure(awsStack(100), 0, [])];
  console.log(`Longest chain with 3 and 100 cloud workers: ${few.chain}, ${many.chain} resources`);
}

async function planAgainstPreview(label: string, stackFile: string, rounds: number): Promise<void> {
  await Deployment.during(stackFile, async (deployment) => {
    for (const [state, text] of Object.entries({ unchanged: stackFile, edited: withSysctl(stackFile) })) {
      const pairs = [];
      for (let round = 0; round < rounds; round++) pairs.push(await deployment.previewAndPlan(text));
      const [preview, plan] = [medianBy(pairs, ([seconds]) => seconds), medianBy(pairs, ([, seconds]) => seconds)];
      const ratio = (plan / preview).toFixed(2);
      console.log(`Plan of ${label}, ${state}: ${plan.toFixed(1)} s, preview ${preview.toFixed(1)} s, ${ratio} times`);
    }
  });
}

async function status(): Promise<void> {
  for (const nodes of [10, 20, 40]) {
    const calls = await Deployment.during(proxmoxStack(nodes), (deployment) => deployment.callsOfStatus());
    console.log(`Status of ${nodes} nodes: ${calls} calls`);
  }
}

async function burst(): Promise<void> {
  const minutesFor = (count: number): Promise<number> =>
    Deployment.during(burstStack(0), (deployment) => deployment.minutesOfUp(burstStack(count)), false);
  const [one, eight] = [await minutesFor(1), await minutesFor(8)];
  console.log(`Adding 1 and 8 GPU machines: ${one} and ${eight} simulated minutes, ${(eight / one).toFixed(2)} times`);
}

async function waves(): Promise<void> {
  const minutesFor = (workers: number): Promise<number> => {
    const stack = proxmoxStack(3 + workers);
    return Deployment.during(stack, (deployment) => deployment.minutesOfUp(withSysctl(stack)), false);
  };
  const [ten, hundred] = [await minutesFor(10), await minutesFor(100)];
  const ratio = (hundred / ten).toFixed(2);
  console.log(`A sysctl on 10 and 100 workers: ${ten} and ${hundred} simulated minutes, ${ratio} times`);
}

const DEV = readFileSync(join(PROJECT_ROOT, "Pulumi.dev.yaml"), "utf8");

const PARTS = {
  dev: () => againstBare("the dev stack", DEV, 7),
  hundred: () => againstBare("100 nodes", proxmoxStack(100), 3),
  growth,
  chains,
  plan: () => planAgainstPreview("the dev stack", DEV, 5),
  "large-plan": () => planAgainstPreview("100 nodes", proxmoxStack(100), 3),
  status,
  burst,
  waves,
};

const chosen = process.argv.slice(2);
for (const [name, run] of Object.entries(PARTS)) if (chosen.length === 0 || chosen.includes(name)) await run();
