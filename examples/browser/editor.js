// CodeMirror, with what the page needs of it.

import { javascript } from '@codemirror/lang-javascript';
import { lintGutter, setDiagnostics } from '@codemirror/lint';
import { EditorView, basicSetup } from 'codemirror';

export class Editor {
  #view;

  /**
   * @param {HTMLElement} parent
   * @param {() => void} onEdit called for the user's changes, and not for setting `text`
   */
  constructor(parent, onEdit) {
    const listener = EditorView.updateListener.of(({ transactions }) => {
      if (transactions.some((change) => change.docChanged && !change.isUserEvent('sample')))
        onEdit();
    });
    const label = EditorView.contentAttributes.of({ 'aria-label': 'The function' });
    const extensions = [
      basicSetup,
      javascript(),
      lintGutter(),
      EditorView.lineWrapping,
      label,
      listener,
    ];
    this.#view = new EditorView({ parent, extensions });
  }

  get text() {
    return this.#view.state.doc.toString();
  }

  set text(insert) {
    const changes = { from: 0, to: this.#view.state.doc.length, insert };
    this.#view.dispatch({ changes, userEvent: 'sample' });
  }

  /** @param {string} message an error's, which is marked in place if it names one. '' clears that */
  mark(message) {
    const { state } = this.#view;
    const [, number, position] = / on line (\d+), position (\d+)/.exec(message) ?? [];
    const diagnostics = [];
    if (Number(number) >= 1 && Number(number) <= state.doc.lines) {
      const line = state.doc.line(Number(number));
      const from = Math.min(line.from + Number(position), line.to);
      const to = state.wordAt(from)?.to ?? Math.min(from + 1, line.to);
      diagnostics.push({ from, to, message, severity: /** @type {const} */ ('error') });
    }
    this.#view.dispatch(setDiagnostics(state, diagnostics));
  }
}
