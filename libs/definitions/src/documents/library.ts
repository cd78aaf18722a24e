import { didYouMean, quoted } from '@interlock/text';
import type { Place, Problem, Problems } from '../problems';
import { type Document, keyOf, type DocumentKind, ofKind } from './document';
import type { Reading } from './read-documents';

/**
 * Every document that a reference can reach. The files being checked override the fallback
 * documents.
 */
export class Library {
  private readonly documents = new Map<string, Document>();

  constructor(
    private readonly reading: Reading,
    private readonly fallback: Reading,
    private readonly problems: Problems,
    /** Finds one version of a document. Absent when there is no catalogue to ask. */
    private readonly documentAt?: (latest: Document, version: number) => Document | undefined,
  ) {
    for (const document of fallback.documents) this.documents.set(keyOf(document), document);
    for (const key of reading.faulty.keys()) this.documents.delete(key);
    for (const document of reading.documents) this.documents.set(keyOf(document), document);
  }

  get<K extends DocumentKind>(kind: K, id: string): Document<K> | undefined {
    return this.documents.get(keyOf({ kind, id })) as Document<K> | undefined;
  }

  all<K extends DocumentKind>(kind: K): Document<K>[] {
    return ofKind([...this.documents.values()], kind);
  }

  /** The document that `place` refers to. If there is none, the check in progress has failed. */
  follow<K extends DocumentKind>(kind: K, id: string, place: Place): Document<K> | undefined {
    const found = this.get(kind, id);
    if (found) return found;
    const key = keyOf({ kind, id });
    const causes = causesIn(this.reading, key) ?? causesIn(this.fallback, key);
    if (causes) this.problems.add(causes);
    else {
      const hint = didYouMean(
        id,
        this.all(kind).map((document) => document.id),
      );
      const message = `there is no ${kind} ${quoted(id)}${hint}`;
      this.problems.error(place, `UNKNOWN_${kind.toUpperCase()}`, message);
    }
    return undefined;
  }

  /** The capability that an entry of a manifest refers to. With no `version`, it is the latest. */
  followVersion(
    id: string,
    version: number | undefined,
    place: Place,
  ): Document<'capability'> | undefined {
    const latest = this.follow('capability', id, place);
    if (!latest || version === undefined) return latest;
    const [at, what] = [place.at('version'), `version ${version} of ${quoted(id)}`];
    if (!this.documentAt) {
      const message = `only the catalogue has ${what}, so this check used the one in the files; "apply --dry-run" checks the pinned one`;
      this.problems.warning(at, 'PIN_NOT_CHECKED', message);
      return latest;
    }
    const found = this.documentAt(latest, version) as Document<'capability'> | undefined;
    if (!found) this.problems.error(at, 'UNKNOWN_VERSION', `${what} has not been published`);
    else if (
      this.isNamedByControl(latest) &&
      JSON.stringify(found.content.invoke) !== JSON.stringify(latest.content.invoke)
    ) {
      const message = `${what} has another "invoke" than the latest, for which a control was written; pin a later version`;
      this.problems.error(at, 'CONTROL_VIOLATED', message);
    }
    return found;
  }

  /** Only a control owner may change where such a capability's calls go, and a pin must not either. */
  private isNamedByControl({ id, content }: Document<'capability'>): boolean {
    const awaited = this.all('capability').flatMap((each) => each.content.controls?.after ?? []);
    return (
      content.controls !== undefined ||
      awaited.some((entry) => (typeof entry === 'string' ? entry : entry.tool) === id)
    );
  }
}

/** The errors that may explain why a document is missing. They are more useful than "unknown". */
const causesIn = ({ faulty, unreadable }: Reading, key: string): readonly Problem[] | undefined =>
  faulty.get(key) ?? (unreadable.length > 0 ? unreadable : undefined);
