import type { FieldPath, Report } from '../base/diagnostics.js';
import { words } from '../base/records.js';
import { GENERATION_ANNOTATION, KNOB_ANNOTATIONS, TARGET_ANNOTATION } from '../kube/keys.js';
import type { SourceDocument } from '../kube/manifest.js';
import { podsOf, type Component, type Graph } from './model.js';
import { needsIn } from './needs.js';

// Each of these may be meant, so it renders. More often it is a slip, which costs a rollout of pods that cannot work.

/** As of Kubernetes 1.35. */
const POD_FIELDS = words(`
  activeDeadlineSeconds affinity automountServiceAccountToken containers dnsConfig dnsPolicy enableServiceLinks
  ephemeralContainers hostAliases hostIPC hostNetwork hostPID hostUsers hostname hostnameOverride imagePullSecrets
  initContainers nodeName nodeSelector os overhead preemptionPolicy priority priorityClassName readinessGates
  resourceClaims resources restartPolicy runtimeClassName schedulerName schedulingGates securityContext serviceAccount
  serviceAccountName setHostnameAsFQDN shareProcessNamespace subdomain terminationGracePeriodSeconds tolerations
  topologySpreadConstraints volumes workloadRef`);
const CONTAINER_FIELDS = words(`
  args command env envFrom image imagePullPolicy lifecycle livenessProbe name ports readinessProbe resizePolicy
  resources restartPolicy restartPolicyRules securityContext startupProbe stdin stdinOnce terminationMessagePath
  terminationMessagePolicy tty volumeDevices volumeMounts workingDir`);

const SETTING_PREFIX = /^(nvidia\.com\/deployment-|wavegate\.dev\/)/;
/** `wavegate.dev/generation` is on a DGD that was rendered for the operator and exported again. */
const SETTINGS = [...KNOB_ANNOTATIONS, TARGET_ANNOTATION, GENERATION_ANNOTATION];

function warnOfUnknownFields({ declared }: Component, report: Report): void {
  const { pod, main, frontendSidecar, podPath, mainPath } = declared;
  const unknownIn = (fields: object, known: Set<string>): string[] =>
    Object.keys(fields).filter((key) => !known.has(key));
  const warn = (path: FieldPath, subject: string, what: string): void =>
    report.warn(
      path,
      `${subject} no field of a ${what}, and is passed on as it is: check its spelling and indentation`,
    );
  for (const key of unknownIn(pod, POD_FIELDS)) warn([...podPath, key], 'is', 'pod');
  for (const key of unknownIn(main, CONTAINER_FIELDS)) warn([...mainPath, key], 'is', 'container');
  for (const other of [frontendSidecar ?? [], pod.containers ?? [], pod.initContainers ?? []].flat()) {
    for (const key of unknownIn(other, CONTAINER_FIELDS)) warn(podPath, `${key} in ${other.name} is`, 'container');
  }
}

function warnOfUnknownSettings(annotations: object | undefined, path: FieldPath, report: Report): void {
  for (const key of Object.keys(annotations ?? {})) {
    if (!SETTING_PREFIX.test(key) || SETTINGS.includes(key)) continue;
    const meant = key.startsWith('wavegate') ? [TARGET_ANNOTATION] : KNOB_ANNOTATIONS;
    report.warn(path, `the annotation ${key} sets nothing: write ${meant.join(' or ')}`);
  }
}

/** Kustomize's hash, whose alphabet lacks the vowels and the digits that look like them. */
const GENERATED_NAME = /^(.+)-[245-9bcdfghkmt]{10}$/;

/** By `namespace/Kind/name`: the ConfigMaps and Secrets that the source has only under a name that Kustomize hashed. */
export type GeneratedNames = ReadonlyMap<string, string>;

export function generatedNamesIn(documents: readonly SourceDocument[], defaultNamespace: string): GeneratedNames {
  const objects = documents
    .filter(({ manifest }) => manifest.kind === 'ConfigMap' || manifest.kind === 'Secret')
    .map(({ manifest: { kind, metadata } }) => ({
      name: metadata.name,
      key: `${metadata.namespace ?? defaultNamespace}/${kind}/${metadata.name}`,
    }));
  const generated = new Map<string, string>();
  for (const { name, key } of objects) {
    const plain = GENERATED_NAME.exec(key)?.[1];
    if (plain) generated.set(plain, name);
  }
  for (const { key } of objects) generated.delete(key);
  return generated;
}

function warnOfGeneratedNames({ components, settings }: Graph, generated: GeneratedNames, report: Report): void {
  for (const { spec, declared } of components) {
    for (const need of needsIn(spec)) {
      const name = generated.get(`${settings.namespace}/${need}`);
      if (!name) continue;
      report.warn(
        declared.path,
        `needs ${need}, but Kustomize named it ${name} and left this reference alone: set disableNameSuffixHash on its generator`,
      );
    }
  }
}

export function warnOfSlips(graph: Graph, generated: GeneratedNames, report: Report): void {
  warnOfUnknownSettings(graph.manifest.metadata.annotations, ['metadata', 'annotations'], report);
  warnOfUnknownSettings(graph.declared.annotations, ['spec', 'annotations'], report);
  for (const component of graph.components.flatMap(podsOf)) {
    warnOfUnknownSettings(component.declared.annotations, component.declared.path, report);
    warnOfUnknownFields(component, report);
  }
  if (generated.size > 0) warnOfGeneratedNames(graph, generated, report);
}
