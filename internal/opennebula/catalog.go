package opennebula

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/omnebula/omnebula/internal/connection"
	"github.com/omnebula/omnebula/internal/progress"
)

// ownerLifetime can be long, because only the owner of an image or network is taken from the cache.
// OpenNebula resolves owner and name when it creates the VM, so a name that has moved to a newer
// image gives the newer one.
const ownerLifetime = 10 * time.Minute

// Object is an entry of a pool, such as an image, a network or a VM template.
type Object struct {
	ID       int      `xml:"ID"`
	Name     string   `xml:"NAME"`
	OwnerID  int      `xml:"UID"`
	Owner    string   `xml:"UNAME"`
	Type     string   `xml:"TYPE"`
	Template Template `xml:"TEMPLATE"`
}

// ImageNamed finds a visible image. Only its name and owner are sure to be current.
func (s *Session) ImageNamed(ctx context.Context, name string) (Object, error) {
	return s.named(ctx, &s.images, name)
}

// NetworkNamed finds a visible virtual network. Only its name and owner are sure to be current.
func (s *Session) NetworkNamed(ctx context.Context, name string) (Object, error) {
	return s.named(ctx, &s.networks, name)
}

// TemplateNamed finds a visible VM template.
func (s *Session) TemplateNamed(ctx context.Context, name string) (Object, error) {
	return s.named(ctx, &s.templates, name)
}

// TemplateWithID finds a visible VM template.
func (s *Session) TemplateWithID(ctx context.Context, id int) (Object, error) {
	return s.find(ctx, &s.templates, func(objects []Object) (Object, error) {
		if i := slices.IndexFunc(objects, func(o Object) bool { return o.ID == id }); i >= 0 {
			return objects[i], nil
		}
		return Object{}, &Error{Kind: NotFound, Message: fmt.Sprintf("the user sees no VM template with ID %d", id)}
	})
}

func (s *Session) named(ctx context.Context, c *catalog, name string) (Object, error) {
	inventory := s.poller.LastKnown()
	if inventory == nil {
		return Object{}, errBusy
	}
	return s.find(ctx, c, func(objects []Object) (Object, error) {
		object, err := pickByName(objects, c.noun, name, inventory.userID)
		if c == &s.networks && KindOf(err) == NotFound {
			err = &Error{Kind: NotFound, Message: err.Error() + validNetworks(objects)}
		}
		return object, err
	})
}

// pickByName prefers the user's own object, as OpenNebula does, so nobody else can take over its name.
func pickByName(objects []Object, noun, name string, userID int) (Object, error) {
	var own, others []Object
	for _, object := range objects {
		switch {
		case object.Name != name:
		case object.OwnerID == userID:
			own = append(own, object)
		default:
			others = append(others, object)
		}
	}
	candidates := own
	if len(own) == 0 {
		candidates = others
	}
	switch len(candidates) {
	case 0:
		return Object{}, &Error{Kind: NotFound, Message: fmt.Sprintf("the user sees no %s named %q", noun, name)}
	case 1:
		return candidates[0], nil
	}
	var described []string
	for _, object := range candidates {
		described = append(described, fmt.Sprintf("ID %d of %s", object.ID, object.Owner))
	}
	return Object{}, &Error{Kind: Ambiguous, Message: fmt.Sprintf("more than one %s is named %q (%s)", noun, name, progress.List(described))}
}

// catalog caches one pool.
type catalog struct {
	noun, method string
	lifetime     time.Duration

	loading singleflight.Group
	latest  atomic.Pointer[listing]
}

type listing struct {
	at      time.Time
	objects []Object
	err     error
}

// find believes a hit for the catalog's lifetime. It believes a miss or a failure just long enough for
// all who ask at about the same time to share one call.
func (s *Session) find(ctx context.Context, c *catalog, pick func([]Object) (Object, error)) (Object, error) {
	search := func(l *listing) (Object, error) {
		if l.err != nil {
			return Object{}, l.err
		}
		return pick(l.objects)
	}
	cached := c.latest.Load()
	if cached != nil {
		object, err := search(cached)
		if age := time.Since(cached.at); age < 2*s.timing.BusyPoll || (err == nil && age < c.lifetime) {
			return object, err
		}
	}
	// The load outlives an impatient caller, who finds its result at the next try.
	loaded := c.loading.DoChan("", func() (any, error) {
		if latest := c.latest.Load(); latest != nil && latest != cached {
			return latest, nil // Another caller's load has ended meanwhile.
		}
		return s.load(context.WithoutCancel(ctx), c), nil
	})
	select {
	case result := <-loaded:
		return search(result.Val.(*listing))
	case <-time.After(connection.Patience):
		return Object{}, errBusy
	}
}

func (s *Session) load(ctx context.Context, c *catalog) *listing {
	var pool struct {
		Objects []Object `xml:",any"`
	}
	err := s.limited(ctx, func() error { return s.client.read(ctx, &pool, c.method, allVisible, anyID, anyID) })
	result := &listing{at: time.Now(), objects: pool.Objects, err: err}
	if KindOf(err) != Busy {
		c.latest.Store(result)
	}
	if err == nil && c == &s.networks {
		s.notify(NetworksSubject)
	}
	return result
}

func (s *Session) forgetNames() {
	s.images.latest.Store(nil)
	s.networks.latest.Store(nil)
	s.templates.latest.Store(nil)
}
