package apiobject

import (
	"sync"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Memories holds an M for each object of one kind: what a controller has learned, and could learn again.
// An M needs no lock of its own, because one object is never reconciled twice at once. The zero value is empty.
type Memories[M any] struct {
	mu  sync.Mutex
	all map[client.ObjectKey]remembered[M]
}

type remembered[M any] struct {
	uid    types.UID
	memory *M
}

// Of returns the object's memory. One that is new, or has taken another's name, gets what fresh returns.
func (ms *Memories[M]) Of(obj client.Object, fresh func() *M) *M {
	ms.mu.Lock()
	defer ms.mu.Unlock()
	key := client.ObjectKeyFromObject(obj)
	if known, found := ms.all[key]; found && known.uid == obj.GetUID() {
		return known.memory
	}
	if ms.all == nil {
		ms.all = map[client.ObjectKey]remembered[M]{}
	}
	ms.all[key] = remembered[M]{obj.GetUID(), fresh()}
	return ms.all[key].memory
}

// Forget drops an object's memory.
func (ms *Memories[M]) Forget(key client.ObjectKey) {
	ms.mu.Lock()
	defer ms.mu.Unlock()
	delete(ms.all, key)
}
