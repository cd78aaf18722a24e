import { Api } from './api/api';
import { makeFirstRequests } from './shell/first-requests';
import './theme.css';
import './ui/ui.css';
import { StrictMode } from 'react';
import { flushSync } from 'react-dom';
import { createRoot } from 'react-dom/client';
import { App } from './shell/app';
import { applyStoredTheme } from './shell/theme-button';
import { restoreSignIn } from './sign-in/restore-sign-in';
import { SharedSignIn } from './sign-in/shared-sign-in';
import { SignInFailed } from './sign-in/sign-in-page';

applyStoredTheme();
const root = createRoot(document.getElementById('root') ?? document.body);

function takeDown(): void {
  flushSync(() => root.render(null));
}

function startOver(): void {
  takeDown();
  location.reload();
}

// A page in the back/forward cache hears of no sign-out, and is drawn before it could ask. So it
// goes in empty, and loads afresh when it comes out.
addEventListener('pagehide', ({ persisted }) => persisted && takeDown());
addEventListener('pageshow', ({ persisted }) => persisted && startOver());

async function start(): Promise<void> {
  const shared = new SharedSignIn();
  shared.onEndedElsewhere(startOver);
  const signIn = await restoreSignIn(shared);
  const api = new Api(signIn);
  if (signIn.token()) await makeFirstRequests(api);
  root.render(
    <StrictMode>
      <App signIn={signIn} api={api} />
    </StrictMode>,
  );
}

start().catch((error: Error) => root.render(<SignInFailed error={error} />));
