package opennebula

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/omnebula/omnebula/internal/ownership"
)

const (
	// NetworksSubject is what a session notifies with when it has listed the networks.
	NetworksSubject = "networks"

	maxNetworksInMessage = 20
)

// Networks returns the virtual networks that the user may use, by name and then by ID, and how long that answer stands.
// It shares its list with those who look for a name.
func (s *Session) Networks(ctx context.Context) (networks []Object, lifetime time.Duration, err error) {
	_, err = s.find(ctx, &s.networks, func(objects []Object) (Object, error) {
		networks = usableNetworks(objects)
		return Object{}, nil
	})
	if latest := s.networks.latest.Load(); latest != nil {
		lifetime = s.networks.lifetime - time.Since(latest.at)
	}
	return networks, max(lifetime, s.timing.BusyPoll), err
}

// ForgetNetworks has the next caller list them again.
func (s *Session) ForgetNetworks() { s.networks.latest.Store(nil) }

// usableNetworks leaves out the reservations that hold clusters' virtual IPs.
func usableNetworks(all []Object) []Object {
	usable := slices.DeleteFunc(slices.Clone(all), func(o Object) bool { return ownership.IsMark(strings.ReplaceAll(o.Name, "-", "/")) })
	slices.SortFunc(usable, func(a, b Object) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.ID, b.ID)) })
	return usable
}

// validNetworks is the end of the message about a name that was not found.
func validNetworks(all []Object) string {
	var names []string
	for _, network := range usableNetworks(all) {
		names = append(names, strconv.Quote(network.Name))
	}
	switch names = slices.Compact(names); {
	case len(names) == 0:
		return ", nor any other"
	case len(names) > maxNetworksInMessage:
		names = append(names[:maxNetworksInMessage], "...")
	}
	return " (valid networks: " + strings.Join(names, ", ") + ")"
}
