package guest

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"slices"
	"strings"

	"github.com/omnebula/omnebula/internal/sandbox/omni"
	"github.com/omnebula/omnebula/internal/sandbox/openchami"
)

const maxDownloadBytes = 1 << 20

// site is the bare metal of a simulated OpenCHAMI, and the network that it boots from.
type site struct {
	server *openchami.Server
	// reachable are the only URLs below which nodes fetch anything. The first is the Image Factory.
	reachable []string
	client    *http.Client
}

// OpenCHAMI returns the nodes of a site as a Source. They fetch only from the given Image Factory and mirrors.
func OpenCHAMI(server *openchami.Server, factoryURL string, mirrorURLs ...string) Source {
	return &site{server: server, reachable: append([]string{factoryURL}, mirrorURLs...), client: &http.Client{
		Timeout:       dialTimeout,
		Transport:     &http.Transport{DisableKeepAlives: true},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
}

func (s *site) Machines(context.Context) (machines []Machine, err error) {
	for _, host := range s.server.Hosts() {
		if host.Boot.Count == 0 {
			continue
		}
		hardware := omni.Hardware{UUID: host.UUID, Platform: "metal", Cores: 64, MemoryMiB: 256 << 10, DiskBytes: 960 << 30}
		for i, nic := range host.NICs {
			address, _ := netip.ParsePrefix(nic.IP + "/16") // A NIC without an address gets the zero value.
			hardware.Interfaces = append(hardware.Interfaces, omni.Interface{Name: fmt.Sprintf("eno%d", i+1), MAC: strings.ToLower(nic.MAC), Address: address})
		}
		machines = append(machines, Machine{
			Hardware: hardware, Name: host.Xname, Running: host.On, Hostname: fmt.Sprintf("nid%04d", host.NID), Live: true,
			site: s, boot: host.Boot, arm: host.Arch == "ARM",
		})
	}
	return machines, nil
}

func (s *site) fetch(ctx context.Context, url string) ([]byte, error) {
	if !slices.ContainsFunc(s.reachable, func(base string) bool { return strings.HasPrefix(url, strings.TrimSuffix(base, "/")+"/") }) {
		return nil, fmt.Errorf("%s is not on the sandbox's network", url)
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	response, err := s.client.Do(request)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s answers %s", url, response.Status)
	}
	return io.ReadAll(io.LimitReader(response.Body, maxDownloadBytes))
}
