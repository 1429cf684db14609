/** Argo CD requires it of a plugin's sidecar, and the image has no other user. */
export const UID = 999;

export const CONTAINER_DEFAULTS = {
  // Memory grows with the repository, and a limit that is too low would stop rollouts.
  resources: { requests: { cpu: '50m', memory: '128Mi' } },
  securityContext: {
    runAsNonRoot: true,
    runAsUser: UID,
    runAsGroup: UID,
    readOnlyRootFilesystem: true,
    allowPrivilegeEscalation: false,
    capabilities: { drop: ['ALL'] },
    seccompProfile: { type: 'RuntimeDefault' },
  },
};
