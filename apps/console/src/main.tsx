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

restoreSignIn().then(
  (signIn) =>
    root.render(
      <StrictMode>
        <App signIn={signIn} />
      </StrictMode>,
    ),
  (error: Error) => root.render(<SignInFailed error={error} />),
);
