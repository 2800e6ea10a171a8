---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: officers.officer-operator.dev
spec:
  group: officer-operator.dev
  scope: Namespaced
  names:
    kind: Officer
    listKind: OfficerList
    plural: officers
    singular: officer
    shortNames:
    - ofc
    categories:
    - officer-operator
  versions:
  - name: v1alpha1
    served: true
    storage: true
    subresources:
      status: {}
    additionalPrinterColumns:
    - name: ID
      type: string
      jsonPath: .spec.id
    - name: Ready
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].status
    - name: Forwarding
      type: string
      jsonPath: .status.conditions[?(@.type=="Forwarding")].reason
    - name: Instances
      type: integer
      jsonPath: .status.instances
    - name: Claims
      type: integer
      jsonPath: .status.claims
    - name: Schema
      type: integer
      jsonPath: .status.appliedSchemaVersion
      priority: 1
    - name: Message
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].message
      priority: 1
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
    schema:
      openAPIV3Schema:
        description: An agent role. Its instances are pods, whose transcripts go to HQ while they hold a ClaimedItem.
        properties:
          metadata:
            type: object
          spec:
            properties:
              id:
                description: The officer's id at HQ, as type:area.
                maxLength: 54
                type: string
              hq:
                properties:
                  url:
                    description: The base of HQ's API, such as https://hq.example.com/api/v1.
                    maxLength: 2048
                    type: string
                  tokenSecretRef:
                    properties:
                      name:
                        description: A Secret in the Officer's namespace. Its annotation officer-operator.dev/hq-url
                          must equal hq.url.
                        maxLength: 253
                        minLength: 1
                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                        type: string
                      key:
                        default: token
                        description: The key that holds the token.
                        maxLength: 253
                        pattern: ^[-._a-zA-Z0-9]+$
                        type: string
                    required:
                    - name
                    type: object
                    description: The officer's token at HQ.
                  caSecretRef:
                    properties:
                      name:
                        description: A Secret in the Officer's namespace.
                        maxLength: 253
                        minLength: 1
                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                        type: string
                      key:
                        default: ca.crt
                        description: The key that holds the PEM certificates.
                        maxLength: 253
                        pattern: ^[-._a-zA-Z0-9]+$
                        type: string
                    required:
                    - name
                    type: object
                    description: The certificate authority to trust for HQ, in place of the public ones.
                required:
                - url
                type: object
                x-kubernetes-validations:
                - message: url must be http(s)://host[:port][/path], with no user, query or fragment
                  rule: self.url.matches(r'^https?://([-A-Za-z0-9._]+|\[[0-9A-Fa-f:.]+\])(:([1-9][0-9]{0,3}|[1-5][0-9]{4}|6[0-4][0-9]{3}|65[0-4][0-9]{2}|655[0-2][0-9]|6553[0-5]))?(/[-A-Za-z0-9._~%:@+=/]*)?$')
                description: Where transcripts go.
              ccd:
                properties:
                  port:
                    default: 18789
                    description: The port that the pod's ccd listens on.
                    maximum: 65535
                    minimum: 1
                    type: integer
                  bearerSecretRef:
                    properties:
                      name:
                        description: A Secret in the pod's namespace that the pod itself references. {instance}
                          is the instance's name.
                        maxLength: 253
                        type: string
                      key:
                        default: bearer
                        description: The key that holds the bearer.
                        maxLength: 253
                        pattern: ^[-._a-zA-Z0-9]+$
                        type: string
                    required:
                    - name
                    type: object
                    x-kubernetes-validations:
                    - message: name must be a Secret's name, and may hold {instance}
                      rule: self.name.matches(r'^([-a-z0-9.]|\{instance\})+$')
                    description: The bearer that the ccd expects.
                type: object
                description: How to reach the transcript in each pod.
              transcript:
                properties:
                  enabled:
                    default: false
                    description: Unless true, nothing is read or sent.
                    type: boolean
                  overflowPolicy:
                    default: Block
                    description: 'While HQ is down: Block waits and loses nothing; DropOldest keeps the newest 1,000
                      events.'
                    enum:
                    - Block
                    - DropOldest
                    type: string
                  forwarder:
                    default: Operator
                    description: 'Who forwards: the operator, or the image that reads the published config.'
                    enum:
                    - Operator
                    - Consumer
                    type: string
                  redact:
                    properties:
                      patterns:
                        description: Masked after the built-in rules, which cannot be turned off.
                        items:
                          properties:
                            name:
                              description: Shown in place of a match, as [redacted:name].
                              maxLength: 63
                              pattern: ^[A-Za-z0-9][-A-Za-z0-9_.]*$
                              type: string
                            regex:
                              description: In RE2 syntax.
                              maxLength: 1024
                              minLength: 1
                              type: string
                          required:
                          - name
                          - regex
                          type: object
                        maxItems: 100
                        type: array
                    type: object
                    description: More things to mask.
                type: object
                description: Whether and how transcripts are forwarded.
              claims:
                default: Manual
                description: 'Who makes ClaimedItems: you (Manual), or the operator, for each pod (PerPod) or claim
                  at HQ (HQ).'
                enum:
                - Manual
                - PerPod
                - HQ
                type: string
              instances:
                properties:
                  selector:
                    properties:
                      matchLabels:
                        additionalProperties:
                          type: string
                        description: Labels that a pod must have.
                        type: object
                      matchExpressions:
                        description: Further requirements on its labels.
                        items:
                          properties:
                            key:
                              description: The label.
                              maxLength: 317
                              type: string
                            operator:
                              description: How the label relates to the values.
                              enum:
                              - In
                              - NotIn
                              - Exists
                              - DoesNotExist
                              type: string
                            values:
                              description: Needed for In and NotIn, and for no other.
                              items:
                                type: string
                              maxItems: 100
                              type: array
                          required:
                          - key
                          - operator
                          type: object
                          x-kubernetes-validations:
                          - message: values is needed for In and NotIn, and for no other operator
                            rule: (self.operator in ['In', 'NotIn']) == (has(self.values) && size(self.values) >
                              0)
                        maxItems: 32
                        type: array
                    type: object
                    x-kubernetes-validations:
                    - message: 'an empty selector would select every pod: name a label, or leave selector out'
                      rule: (has(self.matchLabels) && size(self.matchLabels) > 0) || (has(self.matchExpressions)
                        && size(self.matchExpressions) > 0)
                    description: 'The officer''s pods. Default: those labelled officer-operator.dev/officer=<the
                      Officer''s name>.'
                  nameLabel:
                    maxLength: 317
                    minLength: 1
                    type: string
                    description: 'The pod label that holds an instance''s name. Default: an instance is named as
                      its pod is.'
                type: object
                description: Which pods are this officer's, and their names.
              suspend:
                default: false
                description: Pauses forwarding, new claims and config changes. Open claims catch up afterwards.
                type: boolean
              schemaVersion:
                maximum: 1000000
                minimum: 1
                type: integer
                description: The config's schema. The default, and the least allowed, is the highest that a key
                  in use needs.
              imageSchemas:
                description: The schemas that images read. A match overrides a pod's label officer-operator.dev/schema.
                items:
                  properties:
                    regex:
                      description: Searched for in each container's image, in RE2 syntax. The first entry that matches
                        an image counts.
                      maxLength: 256
                      minLength: 1
                      type: string
                    schemaVersion:
                      description: The highest schema that such an image reads.
                      maximum: 1000000
                      minimum: 1
                      type: integer
                  required:
                  - regex
                  - schemaVersion
                  type: object
                  x-kubernetes-validations:
                  - message: regex must be in RE2 syntax, and not match the empty text
                    rule: '!''''.matches(self.regex)'
                maxItems: 100
                type: array
              config:
                properties:
                  values:
                    description: The keys to publish, beside id, hq_url and transcript.
                    properties:
                      id:
                        description: 'Not allowed: it comes from spec.id.'
                        type: string
                        x-kubernetes-validations:
                        - message: set spec.id instead
                          rule: 'false'
                      hq_url:
                        description: 'Not allowed: it comes from spec.hq.url.'
                        type: string
                        x-kubernetes-validations:
                        - message: set spec.hq.url instead
                          rule: 'false'
                      transcript:
                        description: 'Not allowed: it comes from spec.transcript.'
                        type: object
                        x-kubernetes-validations:
                        - message: set spec.transcript instead
                          rule: 'false'
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  since:
                    additionalProperties:
                      maximum: 1000000
                      minimum: 1
                      type: integer
                    description: 'The first schema that reads each key. Default: schemaVersion.'
                    maxProperties: 256
                    type: object
                type: object
                description: If present, the operator publishes it as the ConfigMap <name>-config.
            required:
            - id
            - hq
            type: object
            x-kubernetes-validations:
            - message: id must be type:area in lower case, such as release:example-web
              rule: self.id.matches(r'^[a-z0-9]+(-[a-z0-9]+)*:[a-z0-9]+(-[a-z0-9]+)*$')
            - message: an Officer that forwards needs ccd.bearerSecretRef
              rule: '!(has(self.transcript) && self.transcript.enabled && self.transcript.forwarder == ''Operator'')
                || (has(self.ccd) && has(self.ccd.bearerSecretRef))'
            - message: 'an Officer that forwards, or has claims: HQ, needs hq.tokenSecretRef'
              rule: '!((has(self.transcript) && self.transcript.enabled && self.transcript.forwarder == ''Operator'')
                || self.claims == ''HQ'') || has(self.hq.tokenSecretRef)'
            - message: 'transcript under forwarder: Consumer needs schemaVersion 2 or more'
              rule: '!(has(self.transcript) && self.transcript.enabled && self.transcript.forwarder == ''Consumer'')
                || !has(self.schemaVersion) || self.schemaVersion >= 2'
            description: What the officer is, and how to forward its work.
          status:
            properties:
              observedGeneration:
                default: -1
                description: The generation of the spec that the operator last acted on.
                type: integer
              conditions:
                description: The current state, with the remedy for anything that is stuck.
                items:
                  properties:
                    type:
                      description: Ready, Reconciling and Stalled follow kstatus.
                      type: string
                    status:
                      description: Whether the condition holds.
                      enum:
                      - 'True'
                      - 'False'
                      - Unknown
                      type: string
                    reason:
                      description: The cause, in one word.
                      type: string
                    message:
                      default: ''
                      description: The cause and its remedy.
                      type: string
                    lastTransitionTime:
                      format: date-time
                      type: string
                      description: When the status last changed.
                    observedGeneration:
                      type: integer
                      description: The generation of the spec that this is about.
                  required:
                  - type
                  - status
                  - reason
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              appliedSchemaVersion:
                type: integer
                description: The schema of the published config. A consumer pod below it is refused.
              appliedConfig:
                type: string
                description: The published officer.json. A deleted or edited ConfigMap is restored from it.
              configChangedAt:
                format: date-time
                type: string
                description: When the published config last changed under running consumers.
              outdatedConsumers:
                items:
                  type: string
                type: array
                description: Up to 20 consumer pods that started before the current config. Restarting them is up
                  to you.
              fenceSchemaVersion:
                type: integer
                description: The schema that is about to be published. A consumer pod below it is refused already.
              fencedAt:
                format: date-time
                type: string
                description: Since when the fence has stood. The config waits for pod creations that began before.
              wakingUntil:
                format: date-time
                type: string
                description: Until when workloads whose pods may have been refused are prompted to try again.
              instances:
                default: 0
                description: How many of the officer's pods are not finished.
                type: integer
              claims:
                default: 0
                description: How many of its ClaimedItems are not finished.
                type: integer
            type: object
            description: What the operator has seen and done.
            default:
              observedGeneration: -1
          apiVersion:
            type: string
          kind:
            type: string
        required:
        - spec
        type: object
