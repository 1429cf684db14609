import packageJson from '../../package.json' with { type: 'json' };

/** What the Dockerfile is built as when the user names no image. No registry has it. */
export const LOCAL_IMAGE = `wavegate:${packageJson.version}`;
