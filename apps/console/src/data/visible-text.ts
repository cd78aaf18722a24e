import { escapeMatches } from '@interlock/text';

// Joiners and the two direction marks are left alone: ordinary writing in many scripts needs them.
const HIDDEN = /(?![\t\n]|\r\n)[\p{Cc}\p{Cs}\u200b\u202a-\u202e\u2060\u2066-\u2069\ufeff]/gu;

/**
 * Escapes characters that are invisible or that reorder text, because they could disguise a payee.
 */
export const visibleText = (text: string): string => escapeMatches(text, HIDDEN);
