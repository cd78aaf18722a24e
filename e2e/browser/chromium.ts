import { type Browser, chromium } from 'playwright-core';
import which from 'which';

const NAMES = ['chromium', 'chromium-browser', 'google-chrome'];

/**
 * The machine's own Chromium. It can look up no name, so it reaches nothing but loopback. Playwright
 * turns the back/forward cache off unless asked not to, and people's browsers have it on.
 */
export function launchChromium(): Promise<Browser> {
  const executablePath =
    process.env.CHROMIUM_PATH ??
    NAMES.map((name) => which.sync(name, { nothrow: true })).find((path) => path !== null);
  if (!executablePath) {
    throw new Error('These tests need Chromium. Put it on PATH, or name it in CHROMIUM_PATH.');
  }
  const args = ['--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1'];
  return chromium.launch({
    executablePath,
    args,
    ignoreDefaultArgs: ['--disable-back-forward-cache'],
  });
}
