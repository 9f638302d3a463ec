<configuration>
  <!-- Standard output carries the demo's results and nothing else. -->
  <appender name="stderr" class="ch.qos.logback.core.ConsoleAppender">
    <target>System.err</target>
    <encoder>
      <pattern>%level %logger: %message%n</pattern>
    </encoder>
  </appender>
  <!-- Fanout warns of each failure that a caller is not given. Here they are staged, and shown in the timelines. -->
  <logger name="dev.fanout.FanOut" level="ERROR"/>
  <root level="WARN">
    <appender-ref ref="stderr"/>
  </root>
</configuration>
