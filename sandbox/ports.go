package sandbox

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"math/rand/v2"
	"net"
	"os"
	"slices"
	"strconv"

	"decant/problem"
)

const (
	loopback  = "127.0.0.1"
	portsFile = "ports.json"

	// Below the range that Linux and macOS use for outgoing connections, so a saved port is still free at the next start.
	lowestPort  = 15000
	highestPort = 32000
)

// pinotPorts is saved with the data: Pinot writes ports into instance ids and segment download addresses.
type pinotPorts struct {
	ZooKeeper  int           `json:"zookeeper"`
	Controller int           `json:"controller"`
	Broker     int           `json:"broker"`
	Mailbox    int           `json:"broker_mailbox"`
	Minion     int           `json:"minion"`
	Servers    []serverPorts `json:"servers"`
}

type serverPorts struct {
	Query      int `json:"query"`
	Admin      int `json:"admin"`
	MultiStage int `json:"multi_stage"`
	Mailbox    int `json:"mailbox"`
	GRPC       int `json:"grpc"`
}

func (p *pinotPorts) all() []*int {
	all := []*int{&p.ZooKeeper, &p.Controller, &p.Broker, &p.Mailbox, &p.Minion}
	for i := range p.Servers {
		s := &p.Servers[i]
		all = append(all, &s.Query, &s.Admin, &s.MultiStage, &s.Mailbox, &s.GRPC)
	}
	return all
}

// reservePorts returns the folder's saved ports, completed with free ones for at least that many servers.
func reservePorts(ctx context.Context, dir *folder, servers int) (pinotPorts, error) {
	var ports pinotPorts
	err := keepPorts(ctx, dir, "Pinot", &ports, func() []*int {
		for len(ports.Servers) < servers {
			ports.Servers = append(ports.Servers, serverPorts{})
		}
		return ports.all()
	})
	return ports, err
}

// keepPorts reads the folder's saved ports, gives a free one to each that needed lists and that is still zero, and saves them.
func keepPorts[P pinotPorts | kafkaPorts](ctx context.Context, dir *folder, service string, ports *P, needed func() []*int) error {
	saved, err := os.ReadFile(dir.join(portsFile))
	if err == nil {
		err = json.Unmarshal(saved, ports)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return problem.New(problem.Invalid, "Cannot read %s (%v): restore it, or pass another --data-dir.", dir.join(portsFile), err).Because(err)
	}
	var taken []int
	for _, port := range needed() {
		if *port == 0 {
			if *port, err = freePort(ctx, taken); err != nil {
				return err
			}
		} else if err := tryListen(ctx, *port); err != nil {
			return problem.New(problem.Conflict, "Port %d is in use and the %s in %s needs it: stop the program that holds it, or pass another --data-dir.", *port, service, dir.path).Because(err)
		}
		taken = append(taken, *port)
	}
	content, err := json.MarshalIndent(ports, "", "  ")
	if err != nil {
		return err
	}
	return dir.write(portsFile, content)
}

func freePort(ctx context.Context, taken []int) (int, error) {
	var err error
	for range 100 {
		port := lowestPort + rand.N(highestPort-lowestPort)
		if err = tryListen(ctx, port); err == nil && !slices.Contains(taken, port) {
			return port, nil
		}
	}
	return 0, problem.New(problem.Unavailable, "Cannot listen on %s (%v): check that this machine allows local connections.", loopback, err).Because(err)
}

func tryListen(ctx context.Context, port int) error {
	listener, err := new(net.ListenConfig).Listen(context.WithoutCancel(ctx), "tcp", address(port))
	if err != nil {
		return err
	}
	return listener.Close()
}

func address(port int) string { return net.JoinHostPort(loopback, strconv.Itoa(port)) }
