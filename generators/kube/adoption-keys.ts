/** On an adopted worker: the fingerprint of the source that it runs, which its id, being the operator's, cannot tell. */
export const FINGERPRINT_ANNOTATION = 'wavegate.dev/adopted-fingerprint';

/** On an adopted frontend: a digest of the rendering that its pod template stands in for. */
export const STANDS_FOR_ANNOTATION = 'wavegate.dev/adopted-template';

/** On an object that the syncer has let go of, and that Dynamo's operator has yet to take or replace. */
export const HANDED_BACK_ANNOTATION = 'wavegate.dev/handed-back';

/** Keeps a deleted DGD in the cluster, where the operator ignores it and no syncer can create it again. */
export const HOLD_FINALIZER = 'wavegate.dev/detach';
