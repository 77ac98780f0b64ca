package omni

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/cosi-project/runtime/pkg/resource"
	omnires "github.com/siderolabs/omni/client/pkg/omni/resources/omni"
)

// Reader reads Omni's resources from memory. What it returns is shared: copy before changing it.
type Reader interface {
	// Get returns nil if there is no such resource.
	Get(resourceType resource.Type, id resource.ID) resource.Resource
	// InCluster returns the resources of a type that carry a cluster's label, ordered by ID.
	InCluster(resourceType resource.Type, cluster string) []resource.Resource
}

// Lister is a Reader that also lists across clusters.
type Lister interface {
	Reader
	// All returns the resources of a type, in no order.
	All(resourceType resource.Type) []resource.Resource
}

// Get returns the resource of type T with the ID, or nil.
func Get[T typedResource](reader Reader, id resource.ID) T {
	typed, _ := reader.Get(typeOf[T](), id).(T)
	return typed
}

// InCluster returns a cluster's resources of type T.
func InCluster[T typedResource](reader Reader, cluster string) []T {
	var all []T
	for _, res := range reader.InCluster(typeOf[T](), cluster) {
		if typed, ok := res.(T); ok {
			all = append(all, typed)
		}
	}
	return all
}

// ClusterOf returns the name of the cluster that a resource belongs to, or "".
func ClusterOf(res resource.Resource) string {
	cluster, _ := res.Metadata().Labels().Get(omnires.LabelCluster)
	return cluster
}

// TearingDown reports whether a resource is on its way out.
func TearingDown(res resource.Resource) bool {
	return res.Metadata().Phase() == resource.PhaseTearingDown
}

// Cache is a Reader that is filled with Put. The zero value is empty.
type Cache struct {
	mu        sync.RWMutex
	byID      map[key]resource.Resource
	byCluster map[key]map[resource.ID]resource.Resource
}

type key struct {
	resourceType resource.Type
	name         string
}

// Get implements Reader.
func (c *Cache) Get(resourceType resource.Type, id resource.ID) resource.Resource {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return c.byID[key{resourceType, id}]
}

// InCluster implements Reader.
func (c *Cache) InCluster(resourceType resource.Type, cluster string) []resource.Resource {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return slices.SortedFunc(maps.Values(c.byCluster[key{resourceType, cluster}]), func(a, b resource.Resource) int {
		return strings.Compare(a.Metadata().ID(), b.Metadata().ID())
	})
}

// Put adds or replaces a resource.
func (c *Cache) Put(res resource.Resource) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.byID == nil {
		c.byID, c.byCluster = map[key]resource.Resource{}, map[key]map[resource.ID]resource.Resource{}
	}
	md := res.Metadata()
	c.removeLocked(md)
	c.byID[key{md.Type(), md.ID()}] = res
	if cluster := ClusterOf(res); cluster != "" {
		group := key{md.Type(), cluster}
		if c.byCluster[group] == nil {
			c.byCluster[group] = map[resource.ID]resource.Resource{}
		}
		c.byCluster[group][md.ID()] = res
	}
}

// Remove drops a resource.
func (c *Cache) Remove(pointer resource.Pointer) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.removeLocked(pointer)
}

func (c *Cache) removeLocked(pointer resource.Pointer) {
	id := key{pointer.Type(), pointer.ID()}
	old := c.byID[id]
	if old == nil {
		return
	}
	delete(c.byID, id)
	group := key{pointer.Type(), ClusterOf(old)}
	delete(c.byCluster[group], pointer.ID())
	if len(c.byCluster[group]) == 0 {
		delete(c.byCluster, group)
	}
}

// All implements Lister.
func (c *Cache) All(resourceType resource.Type) []resource.Resource {
	c.mu.RLock()
	defer c.mu.RUnlock()
	var all []resource.Resource
	for id, res := range c.byID {
		if id.resourceType == resourceType {
			all = append(all, res)
		}
	}
	return all
}
