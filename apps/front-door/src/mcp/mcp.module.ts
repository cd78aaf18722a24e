import { Module } from '@nestjs/common';
import { CallersModule } from '../callers/callers.module';
import { HttpModule } from '../http/http.module';
import { McpRoutes } from './mcp-routes';

@Module({ imports: [CallersModule, HttpModule], providers: [McpRoutes] })
export class McpModule {}
