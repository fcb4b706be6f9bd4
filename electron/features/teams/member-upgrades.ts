import { mapList, renameKeys, upgradeReplyTargets } from '../../store/migrations/reply-routing';

const upgradeRequest = (request: unknown): unknown =>
  renameKeys(request, { deed: ['action'], origins: ['replyTo', upgradeReplyTargets] });

const toVersion2 = (member: unknown): unknown =>
  renameKeys(member, {
    heard: ['cursors'],
    turn: ['turn', (turn) => renameKeys(turn, { owed: ['pendingReplies', upgradeReplyTargets] })],
    asks: ['requests', mapList(upgradeRequest)],
    approved: ['approvedCalls', mapList(upgradeRequest)],
    allowed: ['allowedSubjects'],
    isSidelined: ['needsResume'],
    heldBy: ['guardRequestId'],
    cut: ['pausedTurn', (turn) => renameKeys(turn, { origins: ['pendingReplies', upgradeReplyTargets] })],
    unfinished: ['unfinishedReplies', upgradeReplyTargets],
  });

export const MEMBER_UPGRADES = [toVersion2];
