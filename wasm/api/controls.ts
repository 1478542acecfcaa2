/** What a terminal or a text layout acts on: controls, line separators and the marks that reorder text. */
export const CONTROLS = /[\p{Cc}\u2028-\u202e\u2066-\u2069]/gu;
