// Package shared holds the types that Omnebula's API groups have in common.
//
// +kubebuilder:object:generate=true
package shared

// KeyPrefix starts every label, annotation and finalizer that Omnebula defines.
const KeyPrefix = "omnebula.cluster.x-k8s.io/"
