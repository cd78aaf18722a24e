import { execa } from 'execa';

export const IMAGE = 'interlock-under-test';

export const docker = async (...args: string[]) => (await execa('docker', args)).stdout;

/** Builds the real Dockerfile. `BASE_IMAGE` replaces its base, where none can be pulled. */
export async function buildImage() {
  await docker('version').catch((cause) => {
    throw new Error(
      'The container tests need a Docker engine, and none answers. Start one, or see e2e/containers/engine/with-engine.sh.',
      { cause },
    );
  });
  await docker('build', '--build-arg', 'BASE_IMAGE', '--tag', IMAGE, '.');
}
