package openchami

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

type bootService struct {
	configurations *collection[bootSpec]
	// nodes are boot-service's own, which it copies from SMD.
	nodes *collection[bootNode]
	// nodeUIDs finds a node by its xname.
	nodeUIDs map[string]string
}

type bootSpec struct {
	Hosts    []string `json:"hosts,omitempty"`
	MACs     []string `json:"macs,omitempty"`
	NIDs     []int    `json:"nids,omitempty"`
	Groups   []string `json:"groups,omitempty"`
	Kernel   string   `json:"kernel"`
	Initrd   string   `json:"initrd,omitempty"`
	Params   string   `json:"params,omitempty"`
	Priority int      `json:"priority,omitempty"`
}

type bootNode struct {
	Xname      string `json:"xname"`
	NID        int    `json:"nid,omitempty"`
	BootMAC    string `json:"bootMac,omitempty"`
	Role       string `json:"role,omitempty"`
	Interfaces []struct {
		MAC string `json:"mac"`
	} `json:"interfaces,omitempty"`
	Groups []string `json:"groups,omitempty"`
}

func (s *Server) newBootService() bootService {
	b := bootService{newCollection[bootSpec](s, "BootConfiguration"), newCollection[bootNode](s, "Node"), map[string]string{}}
	b.configurations.validate = bootSpec.validate
	b.configurations.changed = func(kind EventKind, c *resource[bootSpec]) {
		s.logEntry(kind, c.Metadata.Name, c.Spec.Hosts, c.Spec.MACs)
	}
	b.nodes.changed = func(_ EventKind, n *resource[bootNode]) {
		b.nodeUIDs[n.Spec.Xname], s.copies.stale[n.Spec.Xname] = n.Metadata.UID, true
	}
	return b
}

func (s *Server) routeBootService(rt router) {
	s.boot.configurations.route(rt)
	s.boot.nodes.route(rt)
	rt.public("GET /health", func(*http.Request) reply {
		return answer(http.StatusOK, object{"status": "ok", "service": "boot-service"})
	})
	rt.public("GET /bootscript", func(r *http.Request) reply {
		query := r.URL.Query()
		identifier := cmp.Or(query.Get("host"), query.Get("mac"), query.Get("nid"))
		if identifier == "" {
			return legacyProblem(http.StatusBadRequest, "Missing node identifier", "At least one node identifier (host, mac, or nid) must be provided")
		}
		return text(http.StatusOK, "text/plain", s.bootScript(identifier))
	})
	s.routeLegacy(rt)
}

var urlOrPath = regexp.MustCompile(`^(https?://[^/\s]+|/.)`)

func (b bootSpec) validate() error {
	if b.Kernel == "" {
		return errors.New("kernel field is required")
	}
	for _, host := range b.Hosts {
		if !nodeXname.MatchString(host) {
			return fmt.Errorf("invalid host XName format: %s", host)
		}
	}
	for _, mac := range b.MACs {
		if _, err := net.ParseMAC(mac); err != nil {
			return fmt.Errorf("invalid MAC address format: %s", mac)
		}
	}
	switch {
	case !urlOrPath.MatchString(b.Kernel):
		return fmt.Errorf("invalid kernel URL or path: %s", b.Kernel)
	case b.Initrd != "" && !urlOrPath.MatchString(b.Initrd):
		return fmt.Errorf("invalid initrd URL or path: %s", b.Initrd)
	case b.Priority < 0 || b.Priority > 100:
		return errors.New("priority must be between 0 and 100")
	}
	return nil
}

func (b bootSpec) score(node bootNode) (score int) {
	if len(b.Hosts)+len(b.MACs)+len(b.NIDs)+len(b.Groups) == 0 {
		return 1
	}
	if containsFold(b.MACs, node.BootMAC) {
		score += 100
	}
	if slices.Contains(b.NIDs, node.NID) {
		score += 75
	}
	if slices.Contains(b.Hosts, node.Xname) {
		score += 50
	}
	for _, group := range b.Groups {
		if slices.Contains(node.Groups, group) {
			score += 25
		}
	}
	return score
}

// findNode knows a node by one MAC address only.
func (b bootService) findNode(identifier string) (bootNode, bool) {
	nid, notNID := strconv.Atoi(identifier)
	for _, item := range b.nodes.items {
		if n := &item.Spec; n.Xname == identifier || strings.EqualFold(n.BootMAC, identifier) || notNID == nil && n.NID == nid {
			return *n, true
		}
	}
	return bootNode{}, false
}

// choose goes by score, priority and name. Between duplicates the random UID decides.
func (b bootService) choose(node bootNode) *resource[bootSpec] {
	matches := slices.DeleteFunc(b.configurations.list(), func(c *resource[bootSpec]) bool { return c.Spec.score(node) == 0 })
	if len(matches) == 0 {
		return nil
	}
	return slices.MinFunc(matches, func(x, y *resource[bootSpec]) int {
		return cmp.Or(y.Spec.score(node)-x.Spec.score(node), y.Spec.Priority-x.Spec.Priority, cmp.Compare(x.Metadata.Name, y.Metadata.Name))
	})
}
