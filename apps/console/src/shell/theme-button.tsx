import { Monitor, Moon, Sun } from 'lucide-react';
import { type ReactNode, useState } from 'react';

const KEY = 'interlock.theme';
const THEMES = {
  system: { icon: <Monitor />, next: 'light' },
  light: { icon: <Sun />, next: 'dark' },
  dark: { icon: <Moon />, next: 'system' },
} as const;
type Theme = keyof typeof THEMES;

function storedTheme(): Theme {
  const stored = localStorage.getItem(KEY);
  return stored === 'light' || stored === 'dark' ? stored : 'system';
}

export function applyStoredTheme(): void {
  document.documentElement.dataset.theme = storedTheme();
}

export function ThemeButton(): ReactNode {
  const [theme, setTheme] = useState(storedTheme);
  const { icon, next } = THEMES[theme];
  function change(): void {
    localStorage.setItem(KEY, next);
    applyStoredTheme();
    setTheme(next);
  }
  return (
    <button className="icon-button" title={`Theme: ${theme}. Change to ${next}`} onClick={change}>
      {icon}
    </button>
  );
}
