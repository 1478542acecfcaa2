/** The two ways in for a file: a picker, and a drop anywhere on the page. */
import type { ComponentChildren, JSX } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';

interface FileProps {
  onFiles: (files: File[]) => void;
}

/** A picker's order is the alphabet's, in which "after" comes before "before". */
function olderFirst(files: Iterable<File>): File[] {
  const says = (file: File, words: string): number =>
    Number(new RegExp(`(?<![a-z])(${words})(?![a-z])`, 'i').test(file.name));
  const rank = (file: File): number =>
    says(file, 'after|new') - says(file, 'before|base|baseline|old');
  return [...files].sort((a, b) => rank(a) - rank(b) || a.lastModified - b.lastModified);
}

interface PickButtonProps extends FileProps {
  children: ComponentChildren;
  primary?: boolean;
}

export function PickButton({ onFiles, children, primary }: PickButtonProps): JSX.Element {
  const input = useRef<HTMLInputElement>(null);
  return (
    <>
      <button
        type="button"
        class={primary ? 'primary' : undefined}
        onClick={() => input.current?.click()}
      >
        {children}
      </button>
      <input
        ref={input}
        type="file"
        multiple
        hidden
        onChange={({ currentTarget }) => {
          onFiles(olderFirst(currentTarget.files ?? []));
          currentTarget.value = ''; // So that the same file can be picked again.
        }}
      />
    </>
  );
}

export function DropTarget({ onFiles }: FileProps): JSX.Element | null {
  // Each element entered sends dragenter before the last one sends dragleave.
  const [depth, setDepth] = useState(0);
  useEffect(() => {
    const listening = new AbortController();
    const listen = (
      type: `drag${'enter' | 'over' | 'leave'}` | 'drop',
      act: (files: FileList) => void,
    ): void => {
      const listener = (event: DragEvent): void => {
        if (!event.dataTransfer?.types.includes('Files')) return;
        event.preventDefault();
        act(event.dataTransfer.files);
      };
      window.addEventListener(type, listener, { signal: listening.signal });
    };
    listen('dragenter', () => setDepth((entered) => entered + 1));
    listen('dragleave', () => setDepth((entered) => Math.max(0, entered - 1)));
    listen('dragover', () => {});
    listen('drop', (files) => {
      setDepth(0);
      onFiles(olderFirst(files));
    });
    return (): void => listening.abort();
  }, [onFiles]);
  return depth > 0 ? <div class="drop-veil">Drop a trace, or notes for the open one</div> : null;
}
