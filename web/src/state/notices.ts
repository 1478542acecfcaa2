import { signal } from '@preact/signals';

export interface Notice {
  kind: 'info' | 'warning' | 'error';
  text: string;
}

/** What just happened, until the user dismisses it or drops something else. */
export class Notices {
  readonly list = signal<readonly Notice[]>([]);

  show(kind: Notice['kind'], text: string): void {
    const shown = this.list.peek();
    if (!shown.some((notice) => notice.text === text))
      this.list.value = [...shown.slice(-3), { kind, text }];
  }

  dismiss(notice: Notice): void {
    this.list.value = this.list.peek().filter((other) => other !== notice);
  }

  clear(): void {
    this.list.value = [];
  }
}
