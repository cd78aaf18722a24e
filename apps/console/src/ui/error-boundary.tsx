import { Component, type ReactNode, Suspense } from 'react';
import { Notice } from './notice';
import { Loading } from './states';

/** Wraps a component that loads lazily or may throw, so that the rest of the page keeps working. */
export class ErrorBoundary extends Component<{ children: ReactNode }, { error?: Error }> {
  override state: { error?: Error } = {};

  static getDerivedStateFromError(error: Error): { error: Error } {
    return { error };
  }

  override render(): ReactNode {
    const { error } = this.state;
    if (!error) return <Suspense fallback={<Loading />}>{this.props.children}</Suspense>;
    return (
      <Notice tone="bad" title="This could not be shown">
        <p>{error.message}</p>
        <p>Reloading the page may help, and keeps what you typed.</p>
      </Notice>
    );
  }
}
