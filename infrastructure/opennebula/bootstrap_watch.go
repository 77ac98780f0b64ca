package opennebula

import (
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
)

// nodeJoined passes the one status update of a Machine after which its bootstrap data is no longer needed.
var nodeJoined predicate.Predicate = predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
	before, wasMachine := e.ObjectOld.(*clusterv1.Machine)
	after, isMachine := e.ObjectNew.(*clusterv1.Machine)
	return wasMachine && isMachine && !before.Status.NodeRef.IsDefined() && after.Status.NodeRef.IsDefined()
}}
