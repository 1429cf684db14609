/** A refusal, with the status that tells whose fault it is. Argo CD shows the message on the ApplicationSet. */
export class HttpError extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}
