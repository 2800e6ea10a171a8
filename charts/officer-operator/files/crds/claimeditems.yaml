---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: claimeditems.officer-operator.dev
spec:
  group: officer-operator.dev
  scope: Namespaced
  names:
    kind: ClaimedItem
    listKind: ClaimedItemList
    plural: claimeditems
    singular: claimeditem
    shortNames:
    - claim
    - claims
    categories:
    - officer-operator
  versions:
  - name: v1alpha1
    served: true
    storage: true
    subresources:
      status: {}
    additionalPrinterColumns:
    - name: Officer
      type: string
      jsonPath: .spec.officerRef.name
    - name: Item
      type: string
      jsonPath: .spec.itemID
    - name: Instance
      type: string
      jsonPath: .spec.instanceRef.name
    - name: Phase
      type: string
      jsonPath: .status.phase
    - name: Reason
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].reason
    - name: Posted
      type: integer
      jsonPath: .status.events.posted
    - name: Dropped
      type: integer
      jsonPath: .status.events.dropped
    - name: Message
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].message
      priority: 1
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
    schema:
      openAPIV3Schema:
        description: An instance's claim on an item of work. What the instance does meanwhile is that item's transcript.
        properties:
          metadata:
            type: object
          spec:
            properties:
              officerRef:
                properties:
                  name:
                    description: An Officer in this namespace.
                    maxLength: 253
                    minLength: 1
                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                    type: string
                required:
                - name
                type: object
                description: The Officer that the instance belongs to.
              itemID:
                description: The item's id at HQ.
                x-kubernetes-int-or-string: true
                x-kubernetes-validations:
                - message: itemID must be an integer, or a string that is safe as one URL path segment (up to 253
                    letters, digits and -._~:@+=,)
                  rule: type(self) == int || (self.matches('^[-A-Za-z0-9._~:@+=,]{1,253}$') && !self.matches('^[.]+$'))
              instanceRef:
                properties:
                  name:
                    description: The pod's name, or the value of its instances.nameLabel.
                    maxLength: 253
                    pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?$
                    type: string
                  namespace:
                    maxLength: 63
                    minLength: 1
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                    type: string
                    description: The pod's namespace, if it is not this one. The operator must have a grant for
                      it.
                required:
                - name
                type: object
                description: The instance that holds the item.
              claimedAt:
                format: date-time
                type: string
                description: 'When the claim began. Default: when this object was created.'
              leaseExpiresAt:
                format: date-time
                type: string
                description: When the claim lapses, unless this is moved on.
              state:
                default: Claimed
                description: Completed or Released ends the claim for good.
                enum:
                - Claimed
                - Completed
                - Released
                type: string
              endedAt:
                format: date-time
                type: string
                description: 'When the claim ended. Default: when the state changed.'
            required:
            - officerRef
            - itemID
            - instanceRef
            type: object
            x-kubernetes-validations:
            - message: 'officerRef cannot change: make another ClaimedItem'
              rule: 'has(self.officerRef) ? has(oldSelf.officerRef) && self.officerRef == oldSelf.officerRef : !has(oldSelf.officerRef)'
            - message: 'itemID cannot change: make another ClaimedItem'
              rule: 'has(self.itemID) ? has(oldSelf.itemID) && self.itemID == oldSelf.itemID : !has(oldSelf.itemID)'
            - message: 'instanceRef cannot change: make another ClaimedItem'
              rule: 'has(self.instanceRef) ? has(oldSelf.instanceRef) && self.instanceRef == oldSelf.instanceRef
                : !has(oldSelf.instanceRef)'
            - message: 'claimedAt cannot change: make another ClaimedItem'
              rule: 'has(self.claimedAt) ? has(oldSelf.claimedAt) && self.claimedAt == oldSelf.claimedAt : !has(oldSelf.claimedAt)'
            - message: endedAt is before claimedAt
              rule: '!has(self.endedAt) || !has(self.claimedAt) || self.endedAt >= self.claimedAt'
            description: Who holds which item, and until when.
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
              phase:
                enum:
                - Pending
                - Forwarding
                - Draining
                - Finished
                - Stopped
                type: string
                description: Finished and Stopped are final. Stopped means that forwarding ended before the claim's
                  work did.
              pod:
                type: string
                description: The pod that was read last.
              window:
                properties:
                  opensAt:
                    description: Earlier lines are not this claim's.
                    format: date-time
                    type: string
                  closesAt:
                    format: date-time
                    type: string
                    description: Lines from this time on are not this claim's. Once set, it stays.
                required:
                - opensAt
                type: object
                description: The span of the transcript that belongs to this claim.
              events:
                properties:
                  posted:
                    default: 0
                    description: Events that HQ has.
                    type: integer
                  dropped:
                    default: 0
                    description: Events that were read and will never reach HQ.
                    type: integer
                  unreadable:
                    default: 0
                    description: Transcript lines that were corrupt or too long to read.
                    type: integer
                  pending:
                    default: 0
                    description: Events that were read and wait for HQ.
                    type: integer
                type: object
                description: What became of the claim's events.
              tokens:
                default: 0
                description: Model tokens used within the window.
                type: integer
              subagents:
                default: 0
                description: Sub-agents that are running.
                type: integer
              lastReadAt:
                format: date-time
                type: string
                description: When the ccd last had news.
              lastPostAt:
                format: date-time
                type: string
                description: When HQ last took events.
              finishedAt:
                format: date-time
                type: string
                description: When the phase became final.
              checkpoint:
                type: object
                description: Where forwarding resumes. For the operator alone.
                x-kubernetes-preserve-unknown-fields: true
            type: object
            description: How far forwarding has come.
            default:
              observedGeneration: -1
          apiVersion:
            type: string
          kind:
            type: string
        required:
        - spec
        type: object
