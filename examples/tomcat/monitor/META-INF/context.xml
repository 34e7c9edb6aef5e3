<Context>
  <!-- Only this machine may read the page. -->
  <Valve className="org.apache.catalina.valves.RemoteCIDRValve" allow="127.0.0.0/8, ::1" />
</Context>
