import { Api } from './api/api';
import { makeFirstRequests } from './shell/first-requests';
import './theme.css';
import './ui/ui.css';
import { StrictMode } from 'react';
import { createRoot } from 'react-dom/client';
import { App } from './shell/app';
import { applyStoredTheme } from './shell/theme-button';
import { restoreSignIn } from './sign-in/restore-sign-in';
import { SignInFailed } from './sign-in/sign-in-page';

applyStoredTheme();
const root = createRoot(document.getElementById('root') ?? document.body);

async function start(): Promise<void> {
  const signIn = await restoreSignIn();
  const api = new Api(signIn);
  if (signIn.token()) await makeFirstRequests(api);
  root.render(
    <StrictMode>
      <App signIn={signIn} api={api} />
    </StrictMode>,
  );
}

start().catch((error: Error) => root.render(<SignInFailed error={error} />));
