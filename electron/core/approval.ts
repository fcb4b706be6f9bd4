/** What the user is asked to allow. */
export interface ApprovalRequest {
  title: string;
  summary: string;
  detail?: string;
  /** Allowing it for the session allows every request with the same subject. */
  subject: string;
}

/** The feature that asks the user may add its own fields. */
export interface GrantedApproval {
  id: string;
}

/** A handler throws this before it has changed anything. If the user allows the call, it is run again from the start. */
export class NeedsApproval extends Error {
  readonly request: ApprovalRequest;

  constructor(request: ApprovalRequest) {
    super(request.title);
    this.request = request;
  }
}
