import type { Definition } from '../../../interpreter/src/testing/properties/definitions';
import {
  isAtHome,
  isPrivate,
  isSecret,
  markersIn,
  MASK,
} from '../../../interpreter/src/testing/properties/markers';
import { BYSTANDER, INITIATOR } from '../../../interpreter/src/testing/properties/people';
import { newVerdict, type Verdict } from '../../../interpreter/src/testing/properties/property';
import { isEligible } from './judge-approvals';
import type { Arrival, Observation } from './witness';

/** The request without the fields that its tool asks for by name. */
function unnamedPart({ site, body }: Arrival): string {
  const fields = Object.entries(JSON.parse(body));
  return JSON.stringify(fields.filter(([name]) => !site.named.includes(name)));
}

/** What a decision shows to somebody who has no vote on it. */
function withoutOwnBusiness({ sites }: Definition, { to, text, decision }: any): string {
  const hasVote =
    decision?.approvals_needed &&
    (decision.moves.length > 0 || decision.claim || decision.approved_by.includes(to.sub));
  if (!hasVote) return text;
  const { request, requests = request ? [request] : [] } = decision;
  const mayApprove = ({ step }) => {
    const { gates } = sites.get(step);
    // A request that nobody has to approve may be shown in full to those whose move sends it.
    return (
      !gates || [gates.own, ...Object.values(gates.before)].some((rule) => isEligible(to, rule))
    );
  };
  return JSON.stringify(requests.filter((each) => !mayApprove(each)));
}

/** A redacted value goes to the tools that name it and to those who approve it, and nowhere else. */
export function judgeSecrets(definition: Definition, observations: Observation[]): Verdict {
  const { faults, reached } = newVerdict();
  const forbid = (text: string, where: string) => {
    for (const marker of markersIn(text).filter(isSecret)) faults.push(`${marker} is in ${where}`);
  };
  for (const seen of observations) {
    const inChild = seen.run.id === 'r0' ? '' : ' in a child';
    if (seen.kind === 'prompt') {
      forbid(seen.text, `a prompt of ${seen.run.id}: ${seen.text}`);
      if (seen.text.includes(MASK)) reached.add(`a masked prompt${inChild}`);
    } else if (seen.kind === 'arrived') {
      forbid(unnamedPart(seen), `the request to ${seen.site.name}: ${seen.body}`);
      if (seen.body.includes('SECRET')) reached.add(`named for ${seen.site.purpose}${inChild}`);
      else if (seen.body.includes('"notes"') && seen.run.goal.includes('SECRET'))
        reached.add(`send: all leaves it out${inChild}`);
    } else if (seen.kind === 'shown') {
      const { to, where, text } = seen;
      if (text.includes(MASK)) reached.add(`masked in ${where}`);
      if (!text.includes('SECRET')) continue;
      forbid(
        withoutOwnBusiness(definition, seen),
        `${where} of ${seen.run.id} for ${to.sub}: ${text}`,
      );
      reached.add('an approver reads it');
    }
  }
  return { faults, reached };
}

/** A private value goes to deciders, and to the steps whose `input` or list reads it. */
export function judgePrivacy(observations: Observation[]): Verdict {
  const { faults, reached } = newVerdict();
  for (const seen of observations) {
    const { run } = seen;
    const forbid = (text: string, where: string) => {
      for (const marker of markersIn(text))
        if (isPrivate(marker) && (seen.kind === 'shown' || !isAtHome(marker, run)))
          faults.push(`${marker} is in ${where}`);
    };
    if (seen.kind === 'prompt') {
      const unasked = seen.site ? seen.text.replace(/^(input|item): .*$/gm, '') : seen.text;
      forbid(unasked, `a prompt of ${run.id}: ${seen.text}`);
      if (seen.text.includes('PRIVATE')) reached.add('a model reads it');
    } else if (seen.kind === 'arrived') {
      forbid(unnamedPart(seen), `the request to ${seen.site.name}: ${seen.body}`);
      if (seen.body.includes('PRIVATE') && !seen.site.private)
        reached.add(seen.child ? 'a child is started with it' : 'a tool reads it');
    } else if (seen.kind === 'shown') {
      const { to, where, text } = seen;
      if (to === INITIATOR || to === BYSTANDER)
        forbid(text, `${where} of ${run.id} for ${to.sub}: ${text}`);
      else if (text.includes('PRIVATE')) reached.add(`others see it in ${where}`);
      if (to === INITIATOR && text.includes('the details are private'))
        reached.add('a private error');
      if (text.includes('PRIVATE-by-')) reached.add('a private form');
    }
  }
  return { faults, reached };
}

export function judgeMasks(observations: Observation[]): Verdict {
  const { faults, reached } = newVerdict();
  for (const seen of observations) {
    if (seen.kind === 'arrived') {
      const { site, body, url = '' } = seen;
      if (body.includes(MASK) || decodeURIComponent(url).includes(MASK))
        faults.push(`a mask is in the request to ${site.name}: ${body}`);
      if (/"notes":.*done with/.test(body) && seen.run.goal.includes('SECRET'))
        reached.add('notes');
      if (site.work === 'query' && seen.run.goal.includes('SECRET')) reached.add('a written query');
    } else if (seen.kind === 'shown') {
      if (seen.text.includes('MASKED_VALUE')) reached.add('a step reads a repeated mask');
      if (seen.where === 'a refusal' && seen.text.includes(MASK))
        reached.add('a person enters a mask');
    }
  }
  return { faults, reached };
}
