<%-- The JVM's and Tomcat's own figures in Prometheus' text format. --%>
<%@ page contentType="text/plain; version=0.0.4" pageEncoding="UTF-8" session="false" trimDirectiveWhitespaces="true"
    import="java.lang.management.*, javax.management.*" %>
<%!
  static final MBeanServer BEANS = ManagementFactory.getPlatformMBeanServer();

  /** One series for each bean that matches, labelled with the key that tells them apart. */
  static String metric(String name, String pattern, String key, String attribute, double divisor) throws Exception {
    StringBuilder text = new StringBuilder("# TYPE " + name + (name.endsWith("_total") ? " counter\n" : " gauge\n"));
    for (ObjectName bean : BEANS.queryNames(new ObjectName(pattern), null)) {
      String label = bean.getKeyProperty(key).replaceAll("[\"\\\\]", "");
      double value = ((Number) BEANS.getAttribute(bean, attribute)).doubleValue() / divisor;
      text.append(name + "{" + key + "=\"" + label + "\"} " + value + "\n");
    }
    return text.toString();
  }
%>
<%
  MemoryUsage heap = ManagementFactory.getMemoryMXBean().getHeapMemoryUsage();
  out.print("# TYPE jvm_heap_used_bytes gauge\njvm_heap_used_bytes " + heap.getUsed() + "\n");
  out.print("# TYPE jvm_heap_max_bytes gauge\njvm_heap_max_bytes " + heap.getMax() + "\n");
  out.print(metric("jvm_gc_seconds_total", "java.lang:type=GarbageCollector,name=*", "name", "CollectionTime", 1000));

  String pools = "Catalina:type=ThreadPool,name=*", requests = "Catalina:type=GlobalRequestProcessor,name=*";
  out.print(metric("tomcat_threads_busy", pools, "name", "currentThreadsBusy", 1));
  out.print(metric("tomcat_threads_max", pools, "name", "maxThreads", 1));
  out.print(metric("tomcat_requests_total", requests, "name", "requestCount", 1));
  out.print(metric("tomcat_errors_total", requests, "name", "errorCount", 1));
  out.print(metric("tomcat_sessions", "Catalina:type=Manager,*", "context", "activeSessions", 1));
%>
