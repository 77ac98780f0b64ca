package openchami

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"strings"
	"time"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/google/uuid"
)

// resource is an object of boot-service or metadata-service, which are made with the same generator.
type resource[Spec any] struct {
	APIVersion string       `json:"apiVersion"`
	Kind       string       `json:"kind"`
	Metadata   resourceMeta `json:"metadata"`
	Spec       Spec         `json:"spec"`
	Status     struct{}     `json:"status"`
}

type resourceMeta struct {
	Name        string            `json:"name"`
	UID         string            `json:"uid"`
	Labels      map[string]string `json:"labels,omitempty"`
	Annotations map[string]string `json:"annotations,omitempty"`
	CreatedAt   time.Time         `json:"createdAt"`
	UpdatedAt   time.Time         `json:"updatedAt"`
}

// collection holds the resources of a kind by UID. Names are not unique, lists take no filter, and nothing needs a token.
type collection[Spec any] struct {
	kind  string
	now   func() time.Time
	items map[string]*resource[Spec]
	// validate and changed may be nil.
	validate func(Spec) error
	changed  func(EventKind, *resource[Spec])
}

func newCollection[Spec any](s *Server, kind string) *collection[Spec] {
	return &collection[Spec]{kind: kind, now: s.now, items: map[string]*resource[Spec]{}}
}

func resourceError(status int, message string) reply {
	return answer(status, object{"error": message, "code": status})
}

func (c *collection[Spec]) list() []*resource[Spec] {
	return each(keysOrAll(c.items, nil), func(uid string) *resource[Spec] { return c.items[uid] })
}

func (c *collection[Spec]) named(name string) *resource[Spec] {
	for _, item := range c.list() {
		if item.Metadata.Name == name {
			return item
		}
	}
	return nil
}

func (c *collection[Spec]) add(meta resourceMeta, spec Spec) *resource[Spec] {
	for meta.UID = ""; meta.UID == "" || c.items[meta.UID] != nil; {
		meta.UID = strings.ToLower(c.kind) + "-" + uuid.NewString()[:8]
	}
	meta.CreatedAt = c.now()
	meta.UpdatedAt = meta.CreatedAt
	item := &resource[Spec]{APIVersion: "v1", Kind: c.kind, Metadata: meta, Spec: spec}
	c.items[meta.UID] = item
	c.notify(EntryWritten, item)
	return item
}

func (c *collection[Spec]) set(item *resource[Spec], spec Spec) {
	item.Spec, item.Metadata.UpdatedAt = spec, c.now()
	c.notify(EntryWritten, item)
}

func (c *collection[Spec]) remove(item *resource[Spec]) {
	delete(c.items, item.Metadata.UID)
	c.notify(EntryDeleted, item)
}

func (c *collection[Spec]) notify(kind EventKind, item *resource[Spec]) {
	if c.changed != nil {
		c.changed(kind, item)
	}
}

func (c *collection[Spec]) ifValid(spec Spec, then func() reply) reply {
	if c.validate != nil {
		if err := c.validate(spec); err != nil {
			return resourceError(http.StatusBadRequest, "validation failed: "+err.Error())
		}
	}
	return then()
}

func (c *collection[Spec]) route(rt router) {
	path := "/" + strings.ToLower(c.kind) + "s"
	rt.public("GET "+path, func(*http.Request) reply { return answer(http.StatusOK, c.list()) })
	rt.mux.Handle(rt.prefix+path+"/{$}", http.RedirectHandler(path, http.StatusMovedPermanently))
	rt.public("POST "+path, taking(resourceError, func(_ *http.Request, sent resource[Spec]) reply {
		return c.ifValid(sent.Spec, func() reply { return answer(http.StatusCreated, c.add(sent.Metadata, sent.Spec)) })
	}))
	rt.public("GET "+path+"/{uid}", c.withItem(func(_ *http.Request, item *resource[Spec]) reply { return answer(http.StatusOK, item) }))
	rt.public("PUT "+path+"/{uid}", c.withItem(c.put))
	rt.public("PATCH "+path+"/{uid}", c.withItem(c.patch))
	rt.public("DELETE "+path+"/{uid}", c.withItem(func(_ *http.Request, item *resource[Spec]) reply {
		c.remove(item)
		return answer(http.StatusOK, object{"message": c.kind + " deleted successfully", "uid": item.Metadata.UID})
	}))
}

func (c *collection[Spec]) withItem(handle func(*http.Request, *resource[Spec]) reply) handler {
	return func(r *http.Request) reply {
		if item := c.items[r.PathValue("uid")]; item != nil {
			return handle(r, item)
		}
		return resourceError(http.StatusNotFound, fmt.Sprintf("%s not found: failed to load %[1]s %s: resource not found", c.kind, r.PathValue("uid")))
	}
}

// put replaces the spec and adds to the metadata. It ignores If-Match.
func (c *collection[Spec]) put(r *http.Request, item *resource[Spec]) reply {
	return taking(resourceError, func(_ *http.Request, sent resource[Spec]) reply {
		return c.ifValid(sent.Spec, func() reply {
			meta := &item.Metadata
			meta.Name = cmp.Or(sent.Metadata.Name, meta.Name)
			meta.Labels, meta.Annotations = merged(meta.Labels, sent.Metadata.Labels), merged(meta.Annotations, sent.Metadata.Annotations)
			c.set(item, sent.Spec)
			return answer(http.StatusOK, item)
		})
	})(r)
}

func (c *collection[Spec]) patch(r *http.Request, item *resource[Spec]) reply {
	return taking(resourceError, func(_ *http.Request, patch json.RawMessage) reply {
		var spec Spec
		patched, err := jsonpatch.MergePatch(encode(item.Spec), patch)
		if err == nil {
			err = json.Unmarshal(patched, &spec)
		}
		if err != nil {
			return resourceError(http.StatusUnprocessableEntity, "failed to apply patch to spec: "+err.Error())
		}
		return c.ifValid(spec, func() reply {
			c.set(item, spec)
			return answer(http.StatusOK, item)
		})
	})(r)
}

func merged(base, more map[string]string) map[string]string {
	if base == nil {
		return more
	}
	maps.Copy(base, more)
	return base
}
