package openchami

import (
	"encoding/base64"
	"net/http"
)

type cloudInitGroup struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	// MetaData is free-form.
	MetaData object `json:"meta-data,omitempty"`
	File     struct {
		Content  string `json:"content"`
		Encoding string `json:"encoding,omitempty"`
	} `json:"file"`
}

type cloudInitInstance struct {
	ID            string `json:"id"`
	InstanceID    string `json:"instance-id"`
	LocalHostname string `json:"local-hostname,omitempty"`
	Hostname      string `json:"hostname,omitempty"`
}

// routeCloudInit adds the cloud-init server, whose /admin checks no token, and which serves files unchanged.
func (s *Server) routeCloudInit(rt router) {
	groups, instances := s.metadata.cloudInitGroups, s.metadata.cloudInitInstances
	rt.public("GET /admin/groups", func(*http.Request) reply { return answer(http.StatusOK, groups) })
	rt.public("POST /admin/groups", taking(plainError, func(_ *http.Request, g cloudInitGroup) reply {
		if _, exists := groups[g.Name]; exists {
			return plainError(http.StatusConflict, "group already exists")
		}
		groups[g.Name] = g
		return empty(http.StatusCreated)
	}))
	routeByName(rt, "/admin/groups/{name}", groups)
	routeByName(rt, "/admin/instance-info/{name}", instances)

	s.routeNoCloud(rt, func(xname string) instanceInfo {
		i := instances[xname]
		return instanceInfo{InstanceID: i.InstanceID, Hostname: i.Hostname, LocalHostname: i.LocalHostname}
	}, func(_ *Component, name string) (string, error) {
		g, exists := groups[name]
		switch {
		case !exists:
			return emptyCloudConfig, nil
		case g.File.Encoding != "base64":
			return g.File.Content, nil
		}
		content, err := base64.StdEncoding.DecodeString(g.File.Content)
		return string(content), err
	})
}

func routeByName[T any](rt router, path string, items map[string]T) {
	rt.public("GET "+path, func(r *http.Request) reply {
		if item, exists := items[r.PathValue("name")]; exists {
			return answer(http.StatusOK, item)
		}
		return plainError(http.StatusNotFound, r.PathValue("name")+" not found")
	})
	rt.public("PUT "+path, taking(plainError, func(r *http.Request, item T) reply {
		items[r.PathValue("name")] = item
		return empty(http.StatusCreated)
	}))
	rt.public("DELETE "+path, func(r *http.Request) reply {
		delete(items, r.PathValue("name"))
		return empty(http.StatusOK)
	})
}
